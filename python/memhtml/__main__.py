"""The `memhtml` process. Most commands take less time than Python needs to start and stop."""

import gc
import os
import sys
from contextlib import suppress

_REFRESHING = ("blame", "links", "list", "search", "show")


def main() -> None:
    """Runs the command line, and ends the process."""
    _open_closed_streams()
    # Imports make many objects and no garbage.
    gc.disable()
    _begin_walk(sys.argv[1:])
    from memhtml.cli.app import run

    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    # `run` has closed and flushed everything, so the interpreter's teardown is skipped.
    os._exit(run(sys.argv[1:]))


def _begin_walk(args: list[str]) -> None:
    """On a large tree the walk takes longest. It needs no Python, so it runs during imports."""
    is_refreshing = len(args) > 1 and args[0] == "trace" and args[1] in _REFRESHING
    if is_refreshing and "--no-refresh" not in args:
        from memhtml.settings import trace_roots
        from memhtml.traces.indexing.head_start import begin_walk

        # A relative root fails in a deleted directory, which is for the command to deal with.
        with suppress(OSError):
            begin_walk(trace_roots())


def _open_closed_streams() -> None:
    """Puts the null device behind `<&-`, `>&-` and `2>&-`, before a file of ours gets there."""
    # In this order, each gets the lowest free descriptor, which is its own.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            stream = open(os.devnull, mode, encoding="utf-8", errors="backslashreplace")  # noqa: SIM115
            os.set_inheritable(stream.fileno(), True)
            setattr(sys, name, stream)


if __name__ == "__main__":
    main()
