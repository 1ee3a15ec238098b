"""`kill -9` at random moments. Afterwards a thing is done or not done, and nothing is locked."""

import random
import shutil
import threading
import time

import pytest

from memhtml.traces.indexer import index_traces
from support.cli import git, posix_only
from support.consolidation import candidate, pool_session
from support.histories import random_files
from support.stores import assert_sound, index_content

pytestmark = posix_only


def append_slowly(root, pieces):
    for name, piece in pieces:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        with (root / name).open("ab") as file:
            file.write(piece)
        time.sleep(0.002)


@pytest.mark.parametrize("seed", range(10))
def test_twenty_killed_index_runs(cli, claude, store, tmp_path, soak, seed):
    chance = random.Random(seed)
    files = random_files(chance, tmp_path / "model", records=300)
    rounds = 20 * soak
    claude.session("bulk").raw(
        *({"type": "user", "message": {"content": f"w{n}" + "." * 5000}} for n in range(2000))
    )
    first, startup = cli.seconds_taken("trace", "index"), cli.seconds_taken("trace", "status")
    for number in range(rounds):
        if is_first := number % 2 == 0:
            shutil.rmtree(store)
        cuts = [
            (name, len(data) * number // rounds, len(data) * (number + 1) // rounds)
            for name, data in files.items()
        ]
        pieces = [
            (name, files[name][at : min(at + 500, end)])
            for name, start, end in cuts
            for at in range(start, end, 500)
        ]
        writer = threading.Thread(target=append_slowly, args=(claude.root, pieces))
        writer.start()
        flags = [] if is_first or chance.random() < 0.5 else ["--full"]
        cli.kill_after(
            chance.uniform(0.6 * startup, first if is_first or flags else 1.5 * startup),
            "trace",
            "index",
            *flags,
        )
        writer.join()
        assert_sound(store)
        shutil.rmtree(tmp_path / "fresh", ignore_errors=True)
        for root in (store, tmp_path / "fresh"):
            index_traces(str(root), [str(claude.root)])
        assert index_content(store) == index_content(tmp_path / "fresh")


@pytest.fixture
def killed_runs(cli, tmp_path, soak):
    """Yields after each kill of the command, which every time starts from the same files."""

    def runs(folder, *command):
        chance, model = random.Random(0), tmp_path / "model"
        shutil.copytree(folder, model)
        seconds = cli.seconds_taken(*command)
        for _ in range(15 * soak):
            shutil.rmtree(folder)
            shutil.copytree(model, folder)
            cli.kill_after(
                seconds * chance.uniform(0.5, 1.1), *command, with_children=chance.random() < 0.7
            )
            yield

    return runs


def settled_titles(cli, store):
    """Another write works, after which the tree is clean."""
    cli.write("Next")
    assert git(store, "status", "--short") == ""
    git(store, "fsck", "--no-dangling")
    files = cli("list", "--include-archived")["files"]
    return sorted(
        file["title"] + "*" * file["archived"] for file in files if file["title"] != "Next"
    )


def test_a_killed_first_write(cli, store, killed_runs):
    store.mkdir()
    command = (
        "write",
        "--type",
        "semantic",
        "--title",
        "New",
        "--claim",
        "New.",
        "--session-id",
        "s1",
    )
    for _ in killed_runs(store, *command):
        titles = settled_titles(cli, store)
        assert (titles, len(cli.links("--session-id", "s1"))) in (([], 0), (["New"], 1))


def test_a_killed_correction(cli, store, killed_runs):
    path = cli.write("Old")["path"]
    for _ in killed_runs(store, "correct", path, "--title", "New", "--claim", "New."):
        assert settled_titles(cli, store) in (["Old"], ["New", "Old*"])


def test_a_killed_merge(cli, claude, store, agent, killed_runs):
    pool_session(claude)
    cli("trace", "index")
    merge = ("sleep", "merge", cli(*agent.answering(candidate("One."), candidate("Two.")))["runId"])
    for _ in killed_runs(store, *merge):
        assert settled_titles(cli, store) in ([], ["One", "Two"])
        assert cli(*merge)["merged"]
        assert (settled_titles(cli, store), len(cli.links("--session-id", "s1"))) == (
            ["One", "Two"],
            2,
        )


def test_a_killed_intake_commit_and_promotion(cli, claude, project, killed_runs, tmp_path):
    claude.recent("s1", project).user("Never use eval. We chose uv. Stop adding comments.")
    (project / "agents").mkdir()
    commit = ("memory", "mine-session", "--confirm-transcript-access", "--commit-intake")
    for _ in killed_runs(project / "agents", *commit):
        assert cli("memory", "check")["signals"] in (0, 3)
        cli(*commit)
        assert cli("memory", "check")["signals"] == 3
    shutil.rmtree(tmp_path / "model")
    promote = (
        "memory",
        "promote",
        *(line["id"] for line in cli("memory", "promote")["unreviewed"]),
    )
    for _ in killed_runs(project / "agents", *promote):
        assert cli("memory", "check")["entries"] in (0, 3)
        cli(*promote)
        assert (cli("memory", "check")["entries"], cli("memory", "promote")["unreviewed"]) == (
            3,
            [],
        )
