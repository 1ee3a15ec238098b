"""Gemini CLI."""

from memhtml.hosts.descriptor import FolderVariable, Host, Resume

GEMINI = Host(
    name="gemini",
    label="Gemini CLI",
    aliases=("gemini-cli",),
    folder="~/.gemini",
    folder_variables=(FolderVariable("GEMINI_CLI_HOME", below=".gemini"),),
    resume=Resume(command=("gemini", "--resume"), files=r"tmp/[^/]+/chats/[^/]+"),
    # Older builds have a tool for each subagent.
    delegating_tools=(
        *("invoke_agent", "delegate_to_agent"),
        *("codebase_investigator", "generalist", "cli_help"),
    ),
    memory_files=r"GEMINI\.md$|\.gemini/tmp/[^/]+/memory/.+\.md$",
)
