"""A game as a web page, to watch or to play, or as a GIF."""
