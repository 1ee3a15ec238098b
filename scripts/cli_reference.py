"""Writes docs/cli.md from the command tree: `python scripts/cli_reference.py`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memhtml.cli.app import cli
from memhtml.cli.manifest import describe

PAGE = Path(__file__).parent.parent / "docs" / "cli.md"
_OPENING = """\
# Command reference

`scripts/cli_reference.py` generates this page, and a test fails when it is stale.

Piped, a command prints one JSON envelope on stdout: `{"apiVersion": "1", "type": …, "data": …}`, or
for a failure `{"apiVersion": "1", "error": …, "code": …, "suggestions": […]}`. On a terminal it
prints for a person. The `memory` group prints Markdown in both cases unless given `--json`.
Warnings go to stderr. The exit code is 0 for success, 2 for a usage error and 1 for any other
failure. `memhtml manifest` gives this page as JSON.
"""


def reference() -> str:
    manifest = describe(cli)
    lines = [_OPENING, "## Global flags\n", *_flags(manifest["globalFlags"]), "## Environment\n"]
    lines += ["| Variable | Meaning | Default |", "|---|---|---|"]
    for variable in manifest["config"]:
        lines.append(
            f"| `{variable['name']}` | {variable['description']} | {variable['fallback'] or ''} |"
        )
    lines += [
        "\n## Error codes\n",
        ", ".join(f"`{code}`" for code in manifest["errorCodes"]) + "\n",
    ]
    for command in manifest["commands"]:
        lines += _command(command)
    return "\n".join(lines)


def _command(command: dict[str, Any]) -> Iterator[str]:
    slots = [
        arg["name"].upper() if arg["required"] else f"[{arg['name'].upper()}]"
        for arg in command["args"]
    ]
    yield f"## {' '.join([command['name'], *slots])}\n"
    sentences = dict.fromkeys(
        [command["summary"], *(arg["description"] for arg in command["args"])]
    )
    yield (
        " ".join([*sentences, *(f"Responds with `{name}`." for name in command["responseTypes"])])
        + "\n"
    )
    yield from _flags(command["flags"])
    yield "\n".join(["```sh", *command["examples"], "```\n"])


def _flags(flags: list[dict[str, Any]]) -> Iterator[str]:
    if not flags:
        return
    yield "| Flag | Value | Meaning |\n|---|---|---|"
    for flag in flags:
        value = ", ".join(flag.get("values", [])) or flag["type"].replace("boolean", "")
        notes = " Required." * flag.get("required", False)
        notes += f" Default: {flag['default']}." if flag.get("default") and value else ""
        yield f"| `--{flag['name']}` | {value} | {flag['description']}{notes} |"
    yield ""


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8", newline="\n")
