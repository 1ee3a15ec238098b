"""Writes sessions as each host does, so that one test can run on all of them.

A host's module is named as the host, and has a subclass of `Recorder` called `Session`.
"""

import pkgutil
import uuid
from datetime import timedelta
from importlib import import_module


class Recorder:
    """One session under a root. Each step is on disk when its method returns `self`.

    Every host has `prompt(text)`, `reply(text)`, `run(command, output, fails=False)`,
    `write(path)` and `read(path)`. A call is recorded with its outcome.

    These are there only where the host has them:
    - `rename(title)`
    - `rewind()` takes back the last prompt that stands, and what followed. The next step is
      always a prompt, and at least one earlier prompt is left standing.
    - `compact(summary)`
    - `delegate(task, answer)` has a subagent do something.
    - `fork()` returns a new session that repeats this one.
    """

    cuts_on_rewind = False
    """The host removes what a rewind takes back."""

    def __init__(self, root, cwd, start):
        self.root, self.cwd, self.now = root, str(cwd), start
        self.session_id = str(uuid.uuid4())

    def tick(self):
        """The time of the next record."""
        self.now += timedelta(seconds=10)
        return self.now

    def delete(self):
        """Removes the session as its host would, with its subagents."""
        raise NotImplementedError


HOSTS = [module.name for module in pkgutil.iter_modules(__path__)]


def recorder_of(host):
    return import_module(f"{__name__}.{host}").Session


def hosts_that(step):
    return [host for host in HOSTS if hasattr(recorder_of(host), step)]
