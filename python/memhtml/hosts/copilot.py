"""GitHub Copilot CLI."""

from memhtml.hosts.descriptor import FolderVariable, Host, Resume

COPILOT = Host(
    name="copilot",
    label="Copilot CLI",
    folder="~/.copilot",
    folder_variables=(FolderVariable("COPILOT_HOME"),),
    session_variable="COPILOT_AGENT_SESSION_ID",
    resume=Resume(
        command=("copilot", "--resume="),
        files=r"session-state/[^/]+(?:/events)?\.jsonl",
        works_anywhere=True,
    ),
    delegating_tools=("task", "write_agent"),
    memory_files=r"copilot-instructions\.md$|\.github/instructions/.+\.instructions\.md$",
)
