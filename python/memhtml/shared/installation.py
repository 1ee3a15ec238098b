"""How to change this installation. No registry has memhtml, so no advice may ask one for it."""

import os
import sys

UPGRADE = "install the newest memhtml, from where you got this one"
"""The way on from a file that a later release wrote."""


def command_to_add(extra: str) -> str:
    """The shell command that installs an extra, by the tool that installed memhtml."""
    import shlex
    from importlib.metadata import distribution

    ours = distribution("memhtml")
    needed = _needed_by(extra, ours.requires or [])
    if os.path.exists(os.path.join(sys.prefix, "pipx_metadata.json")):
        words = ["pipx", "inject", os.path.basename(sys.prefix), *needed]
    elif os.path.exists(receipt := os.path.join(sys.prefix, "uv-receipt.toml")):
        origin = ours.read_text("direct_url.json")
        words = ["uv", "tool", "install", _as_uv_tool(receipt, extra, origin)]
    elif (ours.read_text("INSTALLER") or "").strip() == "uv":
        words = ["uv", "pip", "install", "--python", sys.executable, *needed]
    else:
        words = [sys.executable, "-m", "pip", "install", *needed]
    return shlex.join(words)


def _needed_by(extra: str, requirements: list[str]) -> list[str]:
    parts = (each.replace('"', "'").partition(";") for each in requirements)
    return [package.strip() for package, _, marker in parts if f"extra == '{extra}'" in marker]


def _as_uv_tool(receipt: str, extra: str, origin: str | None) -> str:
    """uv replaces a tool whole, so this names its source again, and the extras that it has."""
    import json
    import tomllib

    with open(receipt, "rb") as file:
        asked_for = tomllib.load(file)["tool"]["requirements"][0]
    extras = ",".join(sorted({*asked_for.get("extras", []), extra}))
    if not origin:
        # It came from a registry of the user's own.
        return f"memhtml[{extras}]"
    source = json.loads(origin)
    url = source["url"]
    if repository := source.get("vcs_info"):
        revision = repository.get("requested_revision")
        url = f"{repository['vcs']}+{url}" + (f"@{revision}" if revision else "")
    return f"memhtml[{extras}] @ {url}"
