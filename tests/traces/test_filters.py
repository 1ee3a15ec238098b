"""Which sessions a time, a project, a branch or a file chooses."""

import shutil
import time
from datetime import UTC, datetime, timedelta

import pytest

from memhtml import InvalidInputError, Scope, Store
from memhtml.shared import instants
from memhtml.shared.repositories import repository_of
from memhtml.storage.store_folder import StoreFolder
from memhtml.traces.archive import TRACES
from memhtml.traces.places import archived_places
from memhtml.traces.scope import ScopeTest
from support.cli import git, posix_only
from support.transcripts import cursor_session, hours_ago


@pytest.fixture
def chosen(store):
    """Indexes what there is, and gives the ids of the sessions in a scope."""

    def choose(**filters):
        sessions = Store(store).sessions
        sessions.index()
        hits = sessions.search("", Scope(**filters), limit=200).sessions
        return {hit.session.session_id for hit in hits}

    return choose


@pytest.fixture
def ran(claude):
    """Writes a session in each directory, with its keyword as its id."""

    def write(**directories):
        for session_id, directory in directories.items():
            claude.session(session_id, directory).user("hello")

    return write


def repository(folder):
    (folder / "api").mkdir(parents=True)
    git(folder, "init", "-q")
    git(folder, "commit", "-q", "--allow-empty", "-m", "first")
    return folder


def worktree(top, folder):
    git(top, "worktree", "add", "-q", "--detach", folder)
    return folder


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "work" / "shop")


@pytest.fixture
def fix(shop):
    return worktree(shop, shop.parent / "fix")


@posix_only
class TestTimes:
    @pytest.fixture(autouse=True)
    def in_berlin(self):
        """It is Tuesday, 31 March 2026. The clocks went forward on Sunday."""
        now = instants.from_iso("2026-03-31T00:30+02:00")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
            patch.setattr(instants, "now", lambda: now)
            time.tzset()
            yield
        time.tzset()

    @pytest.mark.parametrize(
        ("words", "start", "next_start"),
        [
            ("today", "03-31T00:00+02", "04-01T00:00+02"),
            (" Yesterday ", "03-30T00:00+02", "03-31T00:00+02"),
            ("2 days ago", "03-29T00:00+01", "03-30T00:00+02"),
            ("2.days.ago", "03-29T00:00+01", "03-30T00:00+02"),
            ("last 3 days", "03-28T00:00+01", "03-29T00:00+01"),
            ("a week ago", "03-24T00:00+01", "03-25T00:00+01"),
            ("one month ago", "02-28T00:00+01", "03-01T00:00+01"),
            ("tuesday", "03-31T00:00+02", "04-01T00:00+02"),
            ("last tuesday", "03-24T00:00+01", "03-25T00:00+01"),
            ("this week", "03-30T00:00+02", "04-06T00:00+02"),
            ("last week", "03-23T00:00+01", "03-30T00:00+02"),
            ("last-week", "03-23T00:00+01", "03-30T00:00+02"),
            ("last month", "02-01T00:00+01", "03-01T00:00+01"),
        ],
    )
    def test_words_name_a_local_period(self, words, start, next_start):
        assert instants.parse(words) == instants.from_iso(f"2026-{start}")
        assert instants.parse(words, end=True) + 1 == instants.from_iso(f"2026-{next_start}")

    @pytest.mark.parametrize(
        ("words", "moment"),
        [
            ("2026-03-01", "2026-03-01T00:00Z"),
            ("1d", "2026-03-29T22:30Z"),
            ("2 hours ago", "2026-03-30T20:30Z"),
            ("last hour", "2026-03-30T21:30Z"),
            ("now", "2026-03-30T22:30Z"),
        ],
    )
    def test_a_date_or_an_age_is_one_moment(self, words, moment):
        assert {instants.parse(words, end=end) for end in (False, True)} == {
            instants.from_iso(moment)
        }

    @pytest.mark.parametrize(
        "words", ["last", "week", "ago", "ad", "1.5 days ago", "-3 days", "9999999 years ago"]
    )
    def test_other_words_are_no_time(self, words):
        with pytest.raises(ValueError, match="is not a time"):
            instants.parse(words)


def test_since_and_until_yesterday_is_all_of_that_day(cli, claude):
    noon = datetime.now(UTC).replace(hour=12)
    for days in range(3):
        claude.session(f"s{days}", start=noon - timedelta(days=days)).user("hello")
    cli("trace", "index")
    day = ("--since", "yesterday", "--until", "yesterday")
    (hit,) = cli("trace", "search", "hello", *day, env={"TZ": "UTC"})["sessions"]
    assert hit["sessionId"] == "s1"


def test_active_finds_an_old_session_that_went_on(claude, chosen):
    claude.session("idle").user("hello")
    resumed = claude.session("resumed").user("hello")
    resumed.at = hours_ago(1)
    resumed.user("again")
    assert chosen(active=hours_ago(2)) == {"resumed"}
    assert chosen(since=hours_ago(2)) == set()


@pytest.mark.parametrize(
    ("branch", "expected"),
    [("main", {"a", "b"}), ("fix/leak", {"a"}), ("refs/heads/fix/leak", {"a"}), ("fix", set())],
)
def test_every_branch_of_a_session_counts(claude, chosen, branch, expected):
    claude.session("a").user("hello").user("more", gitBranch="fix/leak")
    claude.session("b").user("hello")
    assert chosen(branch=branch) == expected


class TestRepository:
    def test_each_checkout_knows_all_the_others(self, shop, fix):
        assert repository_of(shop / "api" / "gone").worktrees() == [str(shop), str(fix)]
        assert repository_of(fix).worktrees() == [str(fix), str(shop)]

    def test_a_worktree_has_its_repositorys_name(self, fix):
        assert repository_of(fix).name() == "shop"

    def test_a_bare_repository_has_only_its_worktrees(self, shop, tmp_path):
        git(tmp_path, "clone", "-q", "--bare", shop, "hub.git")
        only = worktree(tmp_path / "hub.git", tmp_path / "only")
        assert repository_of(only).worktrees() == [str(only)]
        assert repository_of(only).name() == "hub"

    def test_a_submodule_is_a_repository_of_its_own(self, shop, tmp_path):
        library = repository(tmp_path / "library")
        git(shop, "-c", "protocol.file.allow=always", "submodule", "add", library, "vendor")
        other = worktree(shop / "vendor", tmp_path / "other")
        assert repository_of(other).worktrees() == [str(other), str(shop / "vendor")]

    def test_a_repository_in_a_worktrees_place_is_another(self, shop, fix):
        shutil.rmtree(fix)
        repository(fix)
        assert repository_of(shop).worktrees() == [str(shop)]

    @pytest.mark.parametrize("content", [b"", b"gitdir: /gone", b"\0\xff"])
    def test_a_broken_pointer_leaves_one_checkout(self, tmp_path, content):
        (tmp_path / ".git").write_bytes(content)
        assert repository_of(tmp_path).worktrees() == [str(tmp_path)]


class TestProject:
    ALL = frozenset({"top", "api", "fix"})

    @pytest.fixture(autouse=True)
    def sessions(self, ran, shop, fix):
        ran(top=shop, api=shop / "api", fix=fix, beside=f"{shop}-admin")

    @pytest.mark.parametrize("inside", ["shop", "shop/api", "fix"])
    def test_a_dot_is_the_whole_repository(self, chosen, shop, monkeypatch, inside):
        monkeypatch.chdir(shop.parent / inside)
        assert chosen(project=".") == self.ALL

    @pytest.mark.parametrize("project", ["shop", "SHOP", "work/shop", "work/fix/"])
    def test_a_name_or_any_top_is_the_whole_repository(self, chosen, project):
        assert chosen(project=project) == self.ALL

    @pytest.mark.parametrize("project", ["api", "./api"])
    def test_a_subfolder_is_only_itself(self, chosen, ran, shop, monkeypatch, project):
        ran(other="/elsewhere/api")
        monkeypatch.chdir(shop)
        assert chosen(project=project) == {"api"}

    def test_a_package_does_not_hide_its_repositorys_name(self, chosen, ran, shop, monkeypatch):
        ran(package=shop / "shop")
        monkeypatch.chdir(shop)
        assert chosen(project="shop") == self.ALL | {"package"}

    def test_a_name_finds_a_repository_by_its_worktree_alone(self, chosen, ran, tmp_path):
        ran(only=worktree(repository(tmp_path / "a" / "blog"), tmp_path / "draft"))
        assert chosen(project="blog") == {"only"}

    def test_a_name_finds_projects_that_are_not_on_this_machine(self, chosen, ran):
        ran(a="/old/acme/acme", b="/older/acme/src", c=r"C:\src\Acme", other="/old/acme/site")
        assert chosen(project="acme") == {"a", "b", "c"}

    def test_a_name_finds_a_host_that_records_no_directory(self, chosen, home):
        cursor_session(home, "/src/blog", "hello")
        assert chosen(project="blog") == {"c1"}

    @pytest.mark.parametrize("command", [("search", "hello"), ("search", ""), ("grep", "hello")])
    def test_a_name_that_matches_nothing_says_so(self, cli, command):
        cli("trace", "index")
        found = cli("trace", *command, "--project", "shpo")
        assert found["notice"].endswith("in a project named shpo; did you mean shop?")
        assert found["sessions"] == []

    def test_a_known_name_is_not_blamed_for_an_empty_answer(self, cli):
        cli("trace", "index")
        assert cli("trace", "search", "zeppelin", "--project", "shop")["notice"] is None

    def test_a_home_folder_in_git_is_not_one_project(self, chosen, ran, home, monkeypatch):
        repository(home)
        ran(notes=home / "api", other=home / "other")
        monkeypatch.chdir(home / "api")
        assert chosen(project=".") == {"notes"}

    @posix_only
    def test_a_name_needs_no_working_directory(self, chosen, fix, monkeypatch):
        monkeypatch.chdir(fix)
        shutil.rmtree(fix)
        assert chosen(project="shop") == self.ALL

    def test_a_deleted_worktree_counts_while_git_lists_it(self, chosen, shop, fix):
        shutil.rmtree(fix)
        assert chosen(project=shop) == self.ALL

    @pytest.mark.parametrize(
        ("command", "counts"),
        [
            ("git fetch && git worktree add -b topic ../gone origin/main", True),
            ("cd api; git worktree remove --force '../../gone' 2>&1", True),
            ("git -C api worktree add ../../gone\necho 'cut", True),
            ("cd ../blog && git worktree add ../gone", False),
            ("cd $OTHER && git worktree add ../gone", False),
            ("echo 'git worktree add ../gone'", False),
            ("git worktree add ..", False),
        ],
    )
    def test_a_command_tells_of_a_removed_worktree(self, chosen, claude, shop, command, counts):
        claude.session("adder", shop).user("hello").run(command)
        claude.session("gone", shop.parent / "gone").user("hello")
        assert ("gone" in chosen(project=shop)) == counts

    @pytest.mark.parametrize(
        "place",
        [
            "{shop}/.claude/worktrees/x",
            "{shop}.worktrees/x",
            "{home}/.codex/worktrees/1a2b/shop/api",
            "{home}/.cursor/worktrees/shop/x",
        ],
    )
    def test_its_path_tells_of_a_removed_worktree(self, chosen, ran, shop, home, place):
        ran(gone=place.format(shop=shop, home=home))
        assert chosen(project=shop) == chosen(project="shop") == self.ALL | {"gone"}

    def test_a_name_that_two_repositories_have_tells_nothing(self, chosen, ran, shop, home):
        ran(gone=home / ".codex/worktrees/1a2b/shop", namesake="/client/shop")
        assert chosen(project=shop) == self.ALL

    @pytest.mark.parametrize("project", [".", "shop"])
    def test_grep_finds_the_same_without_an_index(self, cli, claude, fix, project):
        claude.session("ran", fix).run("echo heron")
        claude.session("other", "/work/other").run("echo heron")
        (hit,) = cli("trace", "grep", "heron", "--project", project, cwd=fix)["sessions"]
        assert hit["sessionId"] == "ran"

    @pytest.mark.parametrize(
        ("project", "inside", "expected"),
        [(".", "shop", {"top", "api"}), (".", "shop/api", {"api"}), ("shop", "fix", set())],
    )
    def test_forgetting_takes_exactly_the_path(self, cli, shop, project, inside, expected):
        cli("trace", "index")
        preview = cli("trace", "forget", "--project", project, cwd=shop.parent / inside)
        assert {session["sessionId"] for session in preview["sessions"]} == expected

    def test_consolidation_takes_exactly_the_path(self, cli, claude, shop, fix):
        claude.session("here", shop).user("hello").settle()
        claude.session("there", fix).user("hello").settle()
        cli("trace", "index")
        run = cli("sleep", "run", "--dry-run", "--project", shop)
        assert [session["sessionId"] for session in run["phases"][0]["batch"]] == ["here"]


@pytest.mark.parametrize("top", [r"C:\src\app", r"\\server\share\app", "/src/app"])
class TestAnotherSystem:
    @pytest.fixture(autouse=True)
    def sessions(self, claude, top):
        self.slash = "/" if "/" in top else "\\"
        self.file = self.slash.join([top, "lib", "a.py"])
        claude.session("top", top).user("hello").touch("Edit", self.file)
        claude.session("below", f"{top}{self.slash}lib").user("hello")
        claude.session("beside", f"{top}2").user("hello")

    def test_a_directory_is_matched_as_written(self, chosen, top):
        assert chosen(cwd=top) == chosen(cwd=top + self.slash) == {"top"}
        assert chosen(project=top) == chosen(project="app") == {"top", "below"}

    def test_a_file_is_matched_as_written(self, chosen):
        assert chosen(file=self.file) == chosen(file="lib/a.py") == chosen(file="a.py") == {"top"}

    def test_a_project_is_forgotten_as_written(self, cli, top):
        cli("trace", "index")
        cli("trace", "forget", "--project", top + self.slash, "--yes")
        assert cli.found("hello") == ["beside"]

    def test_a_forgotten_projects_later_sessions_stay_out(self, cli, claude, top):
        cli("trace", "forget", "--project", top, "--yes")
        claude.session("later", f"{top}{self.slash}docs").user("hello").run("echo heron")
        cli("trace", "index")
        assert cli.found("hello") == ["beside"]
        assert cli("trace", "grep", "heron")["sessions"] == []

    def test_consolidation_takes_the_path_as_written(self, cli, claude, top):
        claude.session("quiet", top).user("hello").settle()
        cli("trace", "index")
        run = cli("sleep", "run", "--dry-run", "--project", top)
        assert [session["sessionId"] for session in run["phases"][0]["batch"]] == ["quiet"]


def test_a_project_can_be_forgotten_before_the_first_index_run(cli, ran):
    ran(private="/work/private", public="/work/public")
    cli("trace", "forget", "--project", "/work/private", "--yes")
    cli("trace", "index")
    assert cli.found("hello") == ["public"]


def test_a_windows_path_is_found_in_any_case(chosen, ran):
    ran(app=r"c:\Src\App")
    assert chosen(cwd="C:/src/app") == {"app"}


class TestFile:
    OURS = frozenset({"top", "fix", "agent"})

    @pytest.fixture(autouse=True)
    def sessions(self, claude, shop, fix):
        tops = {"top": shop, "fix": fix, "agent": shop / ".claude/worktrees/x", "other": "/blog"}
        for name, top in tops.items():
            tool = "Read" if name == "fix" else "Edit"
            claude.session(name, top).user("hello").touch(tool, f"{top}/api/pool.py")
        claude.session("longer", shop).user("hello").touch("Edit", shop / "myapi/carpool.py")
        failed = claude.session("failed", shop).user("hello")
        failed.call("Read", file_path=str(shop / "api/pool.py")).result("no", is_error=True)

    @pytest.mark.parametrize(
        ("inside", "file"),
        [("shop", "api/pool.py"), ("shop/api", "pool.py"), ("fix", "./api/pool.py")],
    )
    def test_a_path_is_that_file_in_every_worktree(self, chosen, shop, monkeypatch, inside, file):
        monkeypatch.chdir(shop.parent / inside)
        assert chosen(file=file) == self.OURS

    @pytest.mark.parametrize("top", ["shop", "fix", "shop/.claude/worktrees/x"])
    def test_an_absolute_path_is_that_file_in_every_worktree(self, chosen, shop, top):
        assert chosen(file=shop.parent / top / "api/pool.py") == self.OURS

    @pytest.mark.parametrize("file", ["pool.py", "api/pool.py"])
    def test_any_other_is_the_end_of_a_path(self, chosen, file):
        assert chosen(file=file) == self.OURS | {"other"}

    @pytest.mark.parametrize("file", ["ool.py", "api/carpool.py", "./pool.py", "%.py", "\udcff"])
    def test_only_whole_parts_match(self, chosen, file):
        assert chosen(file=file) == set()

    def test_another_projects_file_is_not_taken_for_ours(self, chosen, shop, monkeypatch):
        monkeypatch.chdir(shop)
        assert chosen(file="api/pool.py", project="blog") == {"other"}

    def test_a_directory_is_refused(self, chosen, shop):
        with pytest.raises(InvalidInputError, match="is a directory"):
            chosen(file=shop / "api")


@pytest.mark.parametrize("field", ["cwd", "project", "file", "branch"])
def test_a_null_character_is_refused(chosen, field):
    with pytest.raises(InvalidInputError, match="null character"):
        chosen(**{field: "a\0b"})


@pytest.mark.parametrize(
    ("filters", "facts", "is_admitted"),
    [
        ({"branch": "topic"}, {"session_id": "s1", "branch": "main"}, True),
        ({"branch": "topic"}, {"session_id": "new", "branch": "topic"}, True),
        ({"branch": "topic"}, {"session_id": "new", "branch": "main"}, False),
        ({"file": "a.py"}, {"session_id": "s1"}, True),
        ({"file": "a.py"}, {"session_id": "new"}, False),
        ({"active": instants.to_datetime(5)}, {"ended_at": 5}, True),
        ({"active": instants.to_datetime(5)}, {"ended_at": 4}, False),
    ],
)
def test_a_session_is_judged_by_its_facts_and_the_archive(
    claude, chosen, store, filters, facts, is_admitted
):
    claude.session("s1").user("hi").user("more", gitBranch="topic").touch("Edit", "/work/shop/a.py")
    chosen()
    with TRACES.read(StoreFolder(store)) as db:
        test = ScopeTest(db, Scope(**filters))
        assert test.admits(0, "claude-code", "", "/work/shop", **facts) == is_admitted


def test_the_many_folders_of_one_directory_are_one_place(cli, claude, store):
    for number in range(3):
        claude.session(f"s{number}", cwd="/work/shop").user("zeppelin")
        (claude.root / "projects/-work-shop").rename(claude.root / f"projects/-copy-{number}")
    cli("trace", "index")
    with TRACES.read(StoreFolder(store)) as db:
        assert [place.cwd for place in archived_places(db)] == ["/work/shop"]
