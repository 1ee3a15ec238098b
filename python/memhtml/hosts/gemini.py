"""Gemini CLI."""

from memhtml.hosts.descriptor import FolderVariable, Host, Resume

GEMINI = Host(
    name="gemini",
    label="Gemini CLI",
    folder="~/.gemini",
    folder_variables=(FolderVariable("GEMINI_CLI_HOME", below=".gemini"),),
    resume=Resume(command=("gemini", "--resume"), files=r"tmp/[^/]+/chats/[^/]+"),
)
