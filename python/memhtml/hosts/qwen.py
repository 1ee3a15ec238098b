"""Qwen Code."""

from memhtml.hosts.descriptor import FolderVariable, Host, Resume

QWEN = Host(
    name="qwen",
    label="Qwen Code",
    folder="~/.qwen",
    folder_variables=(FolderVariable("QWEN_RUNTIME_DIR"), FolderVariable("QWEN_HOME")),
    resume=Resume(command=("qwen", "--resume"), files=r"projects/[^/]+/chats/[^/]+"),
)
