"""OpenCode, and Kilo, which is built on it."""

import os

from memhtml.hosts.descriptor import FolderVariable, Host, Resume


def _host(name: str, label: str, databases: str) -> Host:
    def still_reads(root: str, place: str) -> bool:
        """Once it has a database, it finds no session that is only in the older tree."""
        return place.endswith(".db") or not os.path.exists(os.path.join(root, f"{name}.db"))

    return Host(
        name=name,
        label=label,
        folder=f"~/.local/share/{name}",
        folder_variables=(FolderVariable("XDG_DATA_HOME", below=name),),
        resume=Resume(
            command=(name, "--session"),
            files=rf"{databases}\.db|storage/session/[^/]+/[^/]+\.json",
            still_reads=still_reads,
        ),
        delegating_tools=("task", "subagent"),
    )


# Each channel has a database of its own, which only the variable makes another channel open.
OPENCODE = _host("opencode", "OpenCode", "opencode")._replace(extra_root_variable="OPENCODE_DB")
KILO = _host("kilo", "Kilo", r"kilo(?:-[^/]*)?")
