"""A search finds a session by what it did, and shows the call."""

import pytest

from memhtml import Store
from support.stores import fresh_content, rebuilt_words, words

PULL_REQUEST = "https://git.example/acme/shop/pull/79"
HASH = "d02fd2f9c41b7e6a5f0c3d8e1a2b4c6d8e0f1a3b"


@pytest.fixture
def sessions(claude, store):
    worker = claude.session("worker", cwd="/home/ada/work/aviary").user("get on with it")
    worker.add("system", gitBranch="fix/token-leak")
    worker.assistant("First the tests.")
    worker.run("pytest tests/test_cart.py -x", "KeyError: 'coupon' is not set", fails=True)
    worker.touch("Edit", "/home/ada/work/aviary/src/CartTotals.tsx")
    worker.touch("Read", "/home/ada/work/aviary/okapi.md")
    worker.run("git commit -F notes", f"[fix/token-leak {HASH[:9]}] Round the levy up")
    worker.run("gh pr create --fill", PULL_REQUEST)
    talker = claude.session("talker").user("the PR is at 79% and the token is fine")
    talker.assistant("A fix for the leak can wait. The coupon is set, so is the cart.")
    Store(store).sessions.index()
    return Store(store).sessions


def ids(found):
    return [hit.session.session_id for hit in found.sessions]


@pytest.mark.parametrize(
    ("query", "kind"),
    [
        ("pytest tests/test_cart.py", "command"),
        ("'coupon' is not set", "error"),
        ("CartTotals.tsx", "file"),
        ("cart totals", "file"),
        ("/elsewhere/checkout/aviary/src/CartTotals.tsx", "file"),
        ("round the levy", "commit"),
        (HASH[:7], "commit"),
        (HASH[:8].upper(), "commit"),
        (HASH, "commit"),
        (f"https://git.example/elsewhere/fork/commit/{HASH}", "commit"),
        (f"elsewhere/fork@{HASH[:7]}", "commit"),
        (f"{HASH[:7]}..abcdef12", "commit"),
        ("PR 79", "pull request"),
        ("PR79", "pull request"),
        ("#79", "pull request"),
        ("pull request #79", "pull request"),
        (PULL_REQUEST, "pull request"),
        (f"{PULL_REQUEST}/files", "pull request"),
        ("fix/token-leak", "place"),
        ("aviary", "file"),
    ],
)
def test_what_was_done_finds_the_session_and_is_its_snippet(sessions, query, kind):
    best = sessions.search(query).sessions[0]
    assert best.session.session_id == "worker"
    assert best.snippet_kind == kind


@pytest.mark.parametrize(
    "query",
    [
        "acme/shop#79",
        f"{PULL_REQUEST}/files",
        f"{PULL_REQUEST}#issuecomment-1",
        f"https://git.example/acme/shop/commit/{HASH}",
    ],
)
def test_the_session_that_made_what_a_reference_names_lacks_nothing(sessions, query):
    assert sessions.search(query).sessions[0].missing_terms == ()


def test_six_digits_of_a_hash_are_too_few(sessions):
    assert ids(sessions.search(HASH[:6])) == []


def test_a_file_that_was_only_read_is_not_indexed(sessions):
    assert ids(sessions.search("okapi")) == []


def test_a_project_is_found_by_its_name_and_not_by_the_folders_above(sessions):
    assert "talker" in ids(sessions.search("shop", within="work"))
    assert "talker" not in ids(sessions.search("work"))


@pytest.mark.parametrize(
    ("within", "expected"),
    [("work", ["worker"]), ("head", []), ("prompts", []), ("all", ["talker", "worker"])],
)
def test_work_can_be_searched_alone(sessions, within, expected):
    assert sorted(ids(sessions.search("coupon", within=within))) == expected


def test_a_hit_on_a_call_names_the_turn_that_the_call_follows(sessions):
    (hit,) = sessions.search("KeyError").sessions
    turns = {turn.uuid: turn.text for turn in sessions.show("worker").page.turns}
    assert turns[hit.turn_uuid] == "First the tests."


def test_an_earlier_search_is_no_hit_for_its_own_words(claude, sessions):
    claude.session("seeker").user("find it").run("memhtml trace search levy")
    assert ids(sessions.search("levy")) == ["worker"]


def test_a_call_that_ends_in_a_later_run_gains_its_error(claude, store, sessions):
    session = claude.session("slow").user("build it").call("Bash", command="make heron")
    assert ids(sessions.search("heron")) == ["slow"]
    session.result("Exit code 1\nerror: no rule for egret", is_error=True)
    assert ids(sessions.search("egret")) == ["slow"]
    assert words(store) == fresh_content(claude.root)["words"]


def test_a_call_left_open_early_in_a_long_session_is_indexed_when_it_ends(claude, store, sessions):
    session = claude.session("long").user("build it").call("Bash", command="make heron")
    for number in range(15):
        session.assistant(f"part {number} " + "filler words " * 8000)
    sessions.index()
    session.result("Exit code 1\nerror: no rule for egret", is_error=True)
    assert ids(sessions.search("egret")) == ["long"]
    assert words(store) == rebuilt_words(store)


def test_a_message_of_common_words_is_found_among_many_sessions_that_have_them(claude, sessions):
    for number in range(130):
        claude.session(f"s{number}").user("now only this function, called once, can be " * 3)
    failed = claude.session("failed").user("migrate " + "something else entirely " * 50)
    failed.run("node run.js", "Error: this function can now be called only once", fails=True)
    sessions.index()
    assert ids(sessions.search("this function can now be called only once"))[0] == "failed"


def test_an_error_that_only_a_later_copy_of_the_session_has_is_found(cli, claude):
    session = claude.session("s1").user("build it").call("Bash", command="make")
    (earlier := session.path.parents[1] / "-a-copy").mkdir()
    (earlier / session.path.name).write_bytes(session.path.read_bytes())
    session.result("error: no heron", is_error=True)
    cli("trace", "index")
    assert cli.found("heron") == ["s1"]
