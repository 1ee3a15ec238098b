"""Augment's command line agent, auggie."""

from memhtml.hosts.descriptor import Host, Resume

AUGMENT = Host(
    name="augment",
    label="Augment",
    aliases=("auggie",),
    folder="~/.augment",
    resume=Resume(
        command=("auggie", "--resume"), files=r"sessions/[^/]+\.json", works_anywhere=True
    ),
    delegating_tools=("sub-agent-explore", "sub-agent-plan", "sub-agent-general-purpose"),
    memory_files=r"\.augment-guidelines$|\.augment/rules/.+\.md$",
)
