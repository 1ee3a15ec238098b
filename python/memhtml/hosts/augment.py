"""Augment."""

from memhtml.hosts.descriptor import Host, Resume

AUGMENT = Host(
    name="augment",
    label="Augment",
    aliases=("auggie",),
    folder="~/.augment",
    resume=Resume(command=("auggie", "--resume"), files=r"sessions/[^/]+"),
)
