"""Pi."""

from memhtml.hosts.descriptor import FolderVariable, Host, Resume

PI = Host(
    name="pi",
    label="Pi",
    folder="~/.pi/agent",
    folder_variables=(FolderVariable("PI_CODING_AGENT_DIR"),),
    extra_root_variable="PI_CODING_AGENT_SESSION_DIR",
    session_variable="PI_SESSION_ID",
    resume=Resume(
        command=("pi", "--session"), files=r"sessions/--[^/]*--/[^/]+\.jsonl", takes_path=True
    ),
    delegating_tools=("subagent",),
)
