"""Ctrl-C, at one line of the library after another."""

import sys

# The rules are long and all alike to their caller, so only some of their lines are tried.
_EVERY_LINE = ("dinocards._core.single", "dinocards._core.batch", "dinocards.envs")
_OTHER_LINES = 15


def _traced(call, on_line):
    def trace(frame, event, _):
        module = frame.f_globals.get("__name__", "")
        if event == "line":
            on_line((module, frame.f_lineno))
        return trace if module.startswith("dinocards") else None

    usual = sys.gettrace()
    sys.settrace(trace)
    try:
        call()
    finally:
        sys.settrace(usual)


def interrupted(prepared):
    """`prepared()` gives a subject and a call. Yield subjects whose call met Ctrl-C."""
    prepared()[1]()  # whatever is compiled or cached on first use
    lines = {}
    _traced(prepared()[1], lines.setdefault)
    others = [line for line in lines if not line[0].startswith(_EVERY_LINE)]
    skipped = set(others) - set(others[:: len(others) // _OTHER_LINES + 1])
    for target in (line for line in lines if line not in skipped):

        def interrupt(line, target=target):
            if line == target:
                raise KeyboardInterrupt

        subject, call = prepared()
        try:
            _traced(call, interrupt)
        except KeyboardInterrupt:
            yield subject
