import re

from support.cli import git
from support.stores import query


def write(cli, machine, claim="The pool holds 20.", *flags):
    return cli.write("Pool ceiling", claim, "--repo", machine.path, *flags)["path"]


def test_a_memory_arrives_committed(cli, old, new):
    path = write(cli, old)
    assert new.take(old).memories_added == (path,)
    assert (new.path / path).read_bytes() == (old.path / path).read_bytes()
    assert git(new.path, "status", "--porcelain") == ""


def test_a_memory_that_was_edited_here_is_kept_and_named(cli, old):
    file = old.path / (path := write(cli, old))
    saved = old.backup()
    file.write_text(edited := file.read_text().replace("holds 20", "holds 40"))
    assert old.store.restore(saved).memories_differing == (path,)
    assert file.read_text() == edited


def test_a_memory_that_was_retired_here_does_not_return(cli, old):
    path, saved = write(cli, old), old.backup()
    cli("archive", path, "--reason", "outdated", "--repo", old.path)
    assert old.store.restore(saved).memories_added == ()


def test_another_memory_of_the_same_title_is_added_beside_it_once(cli, old, new):
    write(cli, old)
    path = write(cli, new, "The pool is shared.")
    assert new.take(old).memories_added == (path.replace(".html", "-2.html"),)
    assert new.take(old).memories_added == ()


def test_recorded_links_and_those_of_transcripts_both_travel(cli, old, new):
    path = write(cli, old, "The pool holds 20.", "--session-id", "s1")
    old.claude.session("s1").user("note it")
    old.claude.recent("s2", "/work/shop", hours=-0.001).user("look").touch("Read", old.path / path)
    new.take(old.index())
    links = cli.links("--path", path, "--repo", new.path)
    assert links == [(path, "s1", "wrote"), (path, "s2", "read")]


def test_read_counts_travel_and_do_not_grow(cli, old, new):
    cli("read", write(cli, old), "--repo", old.path)
    new.take(old)
    new.take(old)
    assert query(new.path, "SELECT count FROM accesses", "state") == [(1,)]


def retire(cli, machine, path):
    return cli("archive", path, "--reason", "outdated", "--repo", machine.path)["archivePath"]


def edit(machine, path, text):
    file = machine.path / path
    file.write_text(file.read_text().replace("holds 20", text))
    machine.commit()


def test_retiring_travels(cli, old, new):
    path = write(cli, old)
    new.take(old)
    retire(cli, old, path)
    assert new.take(old).memories_retired == (path,)
    assert new.memories == old.memories


def test_retiring_travels_without_a_history(cli, old, new):
    path = write(cli, old)
    new.take(old)
    retire(cli, old, path)
    (old.path / ".git").rename(old.home / "lost")
    new.take(old)
    assert new.memories == old.memories


def test_a_correction_travels_and_so_does_a_memory_at_the_path_that_it_freed(cli, old, new):
    path = write(cli, old)
    new.take(old)
    write(cli, new, "Only here.", "--workspace", "shop")
    cli("correct", path, "--claim", "The pool holds 40.", "--repo", old.path)
    assert write(cli, old, "The pool is shared.") == path
    new.take(old)
    assert old.memories.items() < new.memories.items()
    assert len(new.memories) == 4


def test_a_memory_that_was_edited_here_is_retired_with_that_edit(cli, old, new):
    path = write(cli, old)
    new.take(old)
    edit(new, path, "holds 30")
    archived = retire(cli, old, path)
    new.take(old)
    assert list(new.memories) == [archived]
    assert "holds 30" in new.memories[archived]


def test_a_retirement_that_was_reverted_here_is_not_repeated(cli, old):
    retire(cli, old, path := write(cli, old))
    saved = old.backup()
    git(old.path, "revert", "--no-edit", "HEAD")
    old.store.restore(saved)
    assert list(old.memories) == [path]


def test_a_committed_edit_replaces_the_version_that_it_was_made_to(cli, old, new):
    path = write(cli, old)
    new.take(old)
    edit(old, path, "holds 30")
    assert new.take(old).memories_updated == (path,)
    assert new.memories == old.memories


def test_an_uncommitted_edit_here_outlasts_their_committed_one(cli, old, new):
    path = write(cli, old)
    new.take(old)
    edit(old, path, "holds 30")
    (new.path / path).write_text(edited := new.memories[path].replace("holds 20", "holds 40"))
    new.take(old)
    assert new.memories == {path: edited}


def test_where_both_edited_a_memory_each_keeps_its_own(cli, old, new):
    path = write(cli, old)
    new.take(old)
    edit(old, path, "holds 30")
    edit(new, path, "holds 40")
    assert new.take(old).memories_differing == old.take(new).memories_differing == (path,)
    assert "holds 30" in old.memories[path]
    assert "holds 40" in new.memories[path]


def test_a_memory_whose_file_they_deleted_stays(cli, old, new):
    path = write(cli, old)
    new.take(old)
    (old.path / path).unlink()
    old.commit()
    new.take(old)
    assert list(new.memories) == [path]


def test_a_memory_that_began_as_a_copy_of_another_is_added(cli, old, new):
    path = write(cli, old)
    new.take(old)
    (old.path / "areas/copy.html").write_text(old.memories[path].replace("holds 20", "is slow"))
    assert new.take(old).memories_added == ("areas/copy.html",)


def test_the_same_text_written_on_both_is_one_memory_with_the_links_of_both(cli, old, new):
    path = write(cli, old, "The pool holds 20.", "--session-id", "s1")
    write(cli, new)
    file = new.path / path
    file.write_text(re.sub(r'(memhtml-created" content=")\d{4}', r"\g<1>2020", file.read_text()))
    assert new.take(old).memories_added == ()
    assert cli.links("--path", path, "--repo", new.path) == [(path, "s1", "wrote")]
