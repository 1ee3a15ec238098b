"""Pi."""

from memhtml.hosts.descriptor import FolderVariable, Host, Resume

PI = Host(
    name="pi",
    label="Pi",
    folder="~/.pi/agent",
    folder_variables=(FolderVariable("PI_CODING_AGENT_DIR"),),
    resume=Resume(command=("pi", "--session"), files=r"sessions/.+"),
)
