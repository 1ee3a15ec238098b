"""Claude Code."""

from memhtml.hosts.descriptor import FolderVariable, Headless, Host, Resume
from memhtml.hosts.wiring import HookFormat, HostSetting, ServerFormat, SettingsFile, Wiring

_HEADLESS = Headless(
    command=lambda _: (
        *("claude", "-p", "--no-session-persistence"),
        # The first covers only the built-in tools, and the second the MCP servers.
        *("--tools", "", "--strict-mcp-config", "--disable-slash-commands"),
        *("--settings", '{"disableAllHooks": true}'),
    ),
    # Otherwise an `@path` in the prompt sends that file, with no tool and no redaction.
    variables={"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"},
)

_SETTINGS = SettingsFile("settings.json")
_WIRING = Wiring(
    hooks=HookFormat(
        file=_SETTINGS,
        events={
            "session-start": "SessionStart",
            "user-prompt-submit": "UserPromptSubmit",
            "pre-compact": "PreCompact",
            "session-end": "SessionEnd",
        },
    ),
    server=ServerFormat(
        file=SettingsFile(".claude.json", unless_moved="~/.claude.json"), fields={"type": "stdio"}
    ),
    hook_switches=(HostSetting(file=_SETTINGS, keys=("disableAllHooks",), default=False),),
    retention_days=HostSetting(
        file=_SETTINGS,
        keys=("cleanupPeriodDays",),
        default=30,
        in_project=(".claude/settings.local.json", ".claude/settings.json"),
    ),
)

CLAUDE_CODE = Host(
    name="claude-code",
    label="Claude Code",
    aliases=("claude",),
    folder="~/.claude",
    folder_variables=(FolderVariable("CLAUDE_CONFIG_DIR"),),
    session_variable="CLAUDE_CODE_SESSION_ID",
    resume=Resume(
        command=("claude", "--resume"), files=r"projects/[^/]+/[^/]+\.jsonl", works_anywhere=True
    ),
    headless=_HEADLESS,
    delegating_tools=("Agent", "Task", "SendMessage"),
    record_id=r'"uuid": ?"([^"]+)"',
    memory_files=(
        r"CLAUDE(?:\.local)?\.md$|projects/[^/]+/memory/.+\.md$|agent-memory(?:-local)?/.+\.md$"
    ),
    wiring=_WIRING,
)
