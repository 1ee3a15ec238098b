import os
import random

import pytest

from memhtml.traces.indexer import index_traces
from support.histories import random_files
from support.stores import assert_sound, index_content


def change(chance, path, written, goal, other_goal):
    """Returns the file's new content and the content that it now grows towards."""
    action = chance.choices(["append", "truncate", "rewrite"], [8, 1, 1])[0]
    if action == "rewrite":
        goal = other_goal
    start = len(written) if action == "append" else goal.index(b"\n") + 1
    content = goal[
        : chance.randint(start, max(start, len(written) if action == "truncate" else len(goal)))
    ]
    content = max(content, goal[: goal.index(b"\n") + 1], key=len)
    earlier = path.stat().st_mtime_ns if path.exists() else 0
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    os.utime(path, ns=(earlier + 10**9,) * 2)
    return content, goal


@pytest.mark.parametrize("seed", range(25))
def test_any_history_of_changes_ends_equal_to_one_scan(tmp_path, soak, seed):
    for round_number in range(soak):
        chance, base = random.Random(f"{seed}/{round_number}"), tmp_path / str(round_number)
        goals, root = random_files(chance, base / "0"), base / "root"
        written = dict.fromkeys(goals, b"")
        for step in range(1, 13):
            others = random_files(chance, base / str(step))
            for name in chance.sample(sorted(goals), 3):
                state = (written[name], goals[name], others[name])
                written[name], goals[name] = change(chance, root / name, *state)
            index_traces(str(base / "incremental"), [str(root)])
        index_traces(str(base / "fresh"), [str(root)])
        assert_sound(base / "incremental")
        assert index_content(base / "incremental") == index_content(base / "fresh")
        assert index_content(base / "fresh")["turns"]
