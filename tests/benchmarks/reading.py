"""Reading back the tables that a benchmark printed."""


def tables(capture):
    """For each table, the cells of its rows below the heading."""
    blocks = capture.readouterr().out.split("\n\n")
    bodies = [block.splitlines()[2:] for block in blocks if block.startswith("|")]
    return [[line[2:-2].split(" | ") for line in body] for body in bodies]


def median(cell):
    """The first number of a cell such as `16.6M (15.9M to 17.0M)`."""
    return float(cell.split()[0].replace(",", "").replace("k", "e3").replace("M", "e6"))
