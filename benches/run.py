"""Benchmarks the memhtml that is installed beside this Python, and prints Markdown tables."""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

import blame
import commands
import memories
import picker
import shapes
import traces
from synthetic import make_tree

SUITES = ("traces", "commands", "picker", "blame", "memories", "mining", "shapes")


def installed_peers() -> dict[str, Path]:
    """The npm tool has our name, so it is told by being JavaScript."""
    namesakes = (Path(folder, "memhtml") for folder in os.get_exec_path())
    npm = next((path for path in namesakes if path.resolve().suffix in (".js", ".mjs")), None)
    found = {"fast-resume": shutil.which("fr"), "npm": npm}
    return {name: Path(program).absolute() for name, program in found.items() if program}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, help="a trace root to use; it is not changed")
    parser.add_argument("--gb", type=float, default=1, help="else, the size of a synthetic one")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=SUITES, action="append", help="repeatable")
    options, peers = parser.parse_args(), installed_peers()
    for suite in options.only or SUITES:
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder)
            if suite == "traces":
                root = options.root or make_tree(
                    scratch / "made", int(options.gb * 5000), options.gb * 1e9
                )
                traces.compare(scratch, root, peers, options.rounds)
            elif suite == "picker":
                root = options.root or make_tree(
                    scratch / "made", picker.SESSIONS, options.gb * 1e9
                )
                picker.measure(scratch, root, options.rounds)
            elif suite == "commands":
                commands.measure(scratch, options.rounds)
            elif suite == "blame":
                blame.compare(scratch, options.rounds)
            elif suite == "memories":
                memories.compare(scratch, peers, options.rounds)
            else:
                getattr(shapes, suite)(scratch, options.rounds)


if __name__ == "__main__":
    main()
