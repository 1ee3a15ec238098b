"""However a host's sessions grow between index runs, the archive equals a fresh one."""

import random
from itertools import count

import pytest

from memhtml.traces.indexer import index_traces
from support.recorders import HOSTS, recorder_of
from support.stores import assert_sound, rebuilt_words, rows, words
from support.transcripts import AUGUST

STEPS = 30
_STILL_THERE = {
    "sessions": "SELECT session_id, host, cwd, title, parent_id FROM sessions",
    "turns": "SELECT * FROM turns WHERE NOT has_left",
    "calls": "SELECT * FROM calls WHERE NOT has_left",
}


class History:
    """Sessions to which random things happen, with a record of all that was said."""

    def __init__(self, host, chance, root):
        self._recorder, self._chance, self._numbers = recorder_of(host), chance, count()
        self._standing = {}
        self.root, self.prompts, self.log = root, [], []
        self._start()

    def step(self):
        session = self._chance.choice(list(self._standing))
        steps = [self._exchange] * 3 + [self._work] * 2 + [self._start, self._move]
        for name in ("rename", "rewind", "compact", "delegate", "fork"):
            steps += [getattr(self, f"_{name}")] if hasattr(session, name) else []
        step = self._chance.choice(steps)
        self.log.append((step.__name__, session.session_id))
        step(session)

    def _text(self, kind):
        return f"{kind} number {next(self._numbers)} é池"

    def _start(self, _=None):
        session = self._recorder(self.root, self._chance.choice(["/work/shop", "/work/b"]), AUGUST)
        self._standing[session] = 0
        self._exchange(session)

    def _exchange(self, session):
        self.prompts.append(self._text("prompt"))
        # The same reply again and again must not be taken for one.
        session.prompt(self.prompts[-1]).reply(self._chance.choice(["Done.", self._text("reply")]))
        self._standing[session] += 1

    def _work(self, session):
        session.run(self._text("make"), "error: none", fails=self._chance.random() < 0.5)
        session.read(f"{session.cwd}/a.py").write(f"{session.cwd}/{next(self._numbers)}.py")

    def _move(self, _):
        self.root = self.root.rename(self.root.with_name(f"root{next(self._numbers)}"))
        for session in self._standing:
            session.root = self.root

    def _rename(self, session):
        session.rename(self._text("title"))

    def _rewind(self, session):
        if self._standing[session] > 1:
            self._standing[session] -= 1
            self._exchange(session.rewind())

    def _compact(self, session):
        session.compact(self._text("summary"))
        self._standing[session] = 0
        self._exchange(session)

    def _delegate(self, session):
        session.delegate(self._text("task"), self._text("answer"))

    def _fork(self, session):
        self._standing[fork := session.fork()] = 0
        self._exchange(fork)


def cut_a_file_short(chance, root, index):
    """Has an index run meet one of the JSON files half written."""
    if files := sorted(root.rglob("*.json*")):
        path = chance.choice(files)
        whole = path.read_bytes()
        path.write_bytes(whole[: chance.randrange(len(whole) + 1)])
        report = index()
        path.write_bytes(whole)
        assert (report.damaged_lines, report.failures) == (0, ()), path


def still_there(store):
    return {name: sorted(rows(store, sql), key=repr) for name, sql in _STILL_THERE.items()}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("host", HOSTS)
def test_any_history_ends_equal_to_one_scan_and_loses_no_prompt(tmp_path, soak, host, seed):
    for number in range(soak):
        chance, base = random.Random(f"{seed}/{number}"), tmp_path / str(number)
        history, store = History(host, chance, base / "root"), base / "incremental"

        def index(store=store, history=history):
            return index_traces(str(store), [str(history.root)])

        for _ in range(STEPS):
            index()
            history.step()
            if chance.random() < 0.2:
                cut_a_file_short(chance, history.root, index)
        index()
        index(base / "fresh")
        assert_sound(store)
        assert still_there(store) == still_there(base / "fresh"), history.log
        assert words(store) == rebuilt_words(store)
        said = rows(store, "SELECT session_id, text FROM turns WHERE role = 'user'")
        assert {turn["text"] for turn in said} == set(history.prompts)
        assert len({tuple(turn.values()) for turn in said}) == len(said)
