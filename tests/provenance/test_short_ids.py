"""A link that is recorded under a session's short id belongs to that session."""

import pytest

WHOLE = "0d8f11c2-5c1e-4e07-aa00-000000000001"


@pytest.fixture(autouse=True)
def indexed(cli, claude):
    claude.session(WHOLE).user("raise the ceiling")
    claude.session("0d8f2222-5c1e-4e07-aa00-000000000002").user("another")
    cli("trace", "index")


def test_a_write_with_a_short_id_is_linked_to_the_whole_one(cli):
    path = cli.write("Pool", None, "--session-id", "0d8f11c2")["path"]
    assert cli.links("--session-id", WHOLE) == [(path, WHOLE, "wrote")]


def test_a_short_id_of_two_sessions_is_refused(cli):
    flags = ("--type", "semantic", "--title", "Pool", "--claim", "It holds 40.")
    assert "ambiguous" in cli.fails("write", *flags, "--session-id", "0d8f")["error"]


def test_an_id_of_no_session_is_kept_as_it_is(cli):
    path = cli.write("Pool", None, "--session-id", "beef")["path"]
    assert cli.links("--path", path) == [(path, "beef", "wrote")]
