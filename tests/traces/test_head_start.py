"""The walk that a command begins early is used only where it is the right one."""

from memhtml.traces.indexing.head_start import begin_walk, walk_of
from support.cli import posix_only


def test_a_begun_walk_is_used_once(claude):
    claude.session("s1").user("hello")
    roots = [str(claude.root)]
    begin_walk(roots)
    begun = walk_of(roots)
    assert begun.transcript_count() == 1
    claude.session("s2").user("hello")
    assert walk_of(roots).transcript_count() == 2


def test_a_search_looks_under_the_indexed_roots_and_not_the_likely_ones(cli, claude, tmp_path):
    claude.session("s1").user("a heron")
    cli("trace", "index")
    claude.session("s2").user("a heron")
    found = cli("trace", "search", "heron", env={"MEMHTML_TRACE_ROOT": tmp_path / "other"})
    assert {hit["sessionId"] for hit in found["sessions"]} == {"s1", "s2"}


@posix_only
def test_a_relative_root_in_a_deleted_directory_does_not_stop_a_search(cli, claude, tmp_path):
    claude.session("s1").user("a heron")
    cli("trace", "index")
    (gone := tmp_path / "gone").mkdir()
    in_gone = ["sh", "-c", 'cd "$0" && rmdir "$0" && exec "$@"', gone]
    found = cli("trace", "search", "heron", env={"MEMHTML_TRACE_ROOT": "root"}, through=in_gone)
    assert len(found["sessions"]) == 1
