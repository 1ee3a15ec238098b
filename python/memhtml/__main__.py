"""The `memhtml` process. Most commands take less time than Python needs to start and stop."""

import gc
import os
import sys


def main() -> None:
    # Imports make many objects and no garbage.
    gc.disable()
    from memhtml.cli.app import run

    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    # `run` has closed and flushed everything, so the interpreter's teardown is skipped.
    os._exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
