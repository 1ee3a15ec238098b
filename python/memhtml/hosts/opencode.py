"""OpenCode, and Kilo, which is built on it."""

from memhtml.hosts.descriptor import FolderVariable, Host, Resume

OPENCODE = Host(
    name="opencode",
    label="OpenCode",
    folder="~/.local/share/opencode",
    folder_variables=(FolderVariable("XDG_DATA_HOME", below="opencode"),),
    extra_root_variable="OPENCODE_DB",
    resume=Resume(command=("opencode", "--session"), files=r"opencode[^/]*\.db"),
)

KILO = Host(
    name="kilo",
    label="Kilo",
    folder="~/.local/share/kilo",
    folder_variables=(FolderVariable("XDG_DATA_HOME", below="kilo"),),
    resume=Resume(command=("kilo", "--session"), files=r"kilo[^/]*\.db"),
)
