"""GitHub Copilot CLI."""

from memhtml.hosts.descriptor import FolderVariable, Host, Resume

COPILOT = Host(
    name="copilot",
    label="Copilot CLI",
    folder="~/.copilot",
    folder_variables=(FolderVariable("COPILOT_HOME"),),
    resume=Resume(command=("copilot", "--resume"), files=r"session-state/.+"),
)
