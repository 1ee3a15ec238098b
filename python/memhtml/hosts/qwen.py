"""Qwen Code."""

from memhtml.hosts.descriptor import FolderVariable, Host, Resume

QWEN = Host(
    name="qwen",
    label="Qwen Code",
    folder="~/.qwen",
    folder_variables=(FolderVariable("QWEN_RUNTIME_DIR"), FolderVariable("QWEN_HOME")),
    session_variable="QWEN_CODE_SESSION_ID",
    resume=Resume(command=("qwen", "--resume"), files=r"projects/[^/]+/chats/[^/]+\.jsonl"),
    delegating_tools=("agent", "task", "send_message"),
    memory_files=r"QWEN(?:\.local)?\.md$|\.qwen/(?:memories|projects/[^/]+/memory)/.+\.md$",
)
