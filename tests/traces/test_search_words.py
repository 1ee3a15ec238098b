"""Whatever people type finds its session, and the snippet shows why."""

import sqlite3
import unicodedata
from contextlib import closing

import pytest

from memhtml import Correction, Scope, Store
from support.stores import database
from support.terminal import on_terminal


@pytest.fixture
def search(claude, store):
    def search(query, **options):
        Store(store).sessions.index()
        return Store(store).sessions.search(query, **options)

    return search


def ids(found):
    return [hit.session.session_id for hit in found.sessions]


@pytest.mark.parametrize(
    ("said", "typed"),
    [
        ("loadInvoiceTotals", "invoice totals"),
        ("loadInvoiceTotals", '"invoice totals"'),
        ("loadInvoiceTotals", "loadinvoicetotals"),
        ("loadInvoiceTotals", "load_invoice_totals"),
        ("load_invoice_totals", "loadInvoiceTotals"),
        ("parseHTTPHeader", "http"),
        ("use GitHub Actions", '"use github actions"'),
        ("Straße", "STRASSE"),
        ("STRASSE", "straße"),
        ("οδός", "ΟΔΟΣ"),
        ("İstanbul ılık", "ISTANBUL ILIK"),
        ("Łódź Đà", "lodz da"),
        ("ёлка", "ЕЛКА"),
        ("שָׁלוֹם", "שלום"),
        ("مُحَمَّـد", "محمد"),
        ("ज़रूरत", "जरूरत"),
        ("Daten\u00adbank", "datenbank"),
        (unicodedata.normalize("NFD", "한국어 データ"), "한국어 データ"),
        ("ﾃﾞｰﾀ", "データ"),
        ("Ada wrote it", "Ada's"),
    ],
)
def test_a_word_is_found_and_highlighted_however_it_is_spelled(claude, search, said, typed):
    claude.session("s1").user("hello").assistant(f"about {said} today")
    found = search(typed)
    (hit,) = found.sessions
    assert not found.relaxed
    assert not found.corrections
    assert hit.highlights
    assert all(hit.snippet[start:end] in said for start, end in hit.highlights)


def test_marks_that_spell_a_word_stay(claude, search):
    claude.session("s1").user("かき")
    assert ids(search("がき")) == []


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("throughtput", "throughput"),
        ("Flaoting", "floating"),
        ("nming", "naming"),
        ("rhroughput", "throughput"),
        ("lokc", "lock"),
        ("configuraton", "configuration"),
        ("thruoghptu", "throughput"),
        ("подклчение", "подключение"),
    ],
)
def test_a_misspelt_word_is_replaced_and_the_result_says_so(claude, search, typed, meant):
    claude.session("s1").user("throughput floating naming lock configuration подключение")
    claude.session("s2").user("no flat")
    found = search(typed)
    assert found.corrections == (Correction(typed=typed, searched=meant),)
    assert ids(found) == ["s1"]


@pytest.mark.parametrize("query", ['"throughtput"', "throughtput*", "tool", "throughput2"])
def test_quotes_prefixes_short_words_and_numbers_are_taken_as_typed(claude, search, query):
    claude.session("s1").user("pool throughput")
    assert ids(search(query)) == []


@pytest.mark.parametrize("query", ["house", "cheap"])
def test_a_short_word_with_another_first_letter_is_another_word(claude, search, query):
    claude.session("s1").user("a mouse on the heap")
    assert ids(search(query)) == []


def test_a_misspelt_piece_of_a_term_is_replaced(claude, search):
    claude.session("s1").user("the database migration")
    found = search("database-migartion")
    assert found.corrections == (Correction(typed="migartion", searched="migration"),)
    assert ids(found) == ["s1"]


@pytest.mark.parametrize(
    "narrowed",
    [{"scope": Scope(cwd="/work/blog")}, {"within": "head"}, {"leave_out": ["s1", "s2"]}],
)
def test_a_word_is_replaced_only_by_one_that_the_search_can_find(claude, search, narrowed):
    for name in ("s1", "s2"):
        claude.session(name).user("hello").assistant("the batches and the database")
    claude.session("s3", cwd="/work/blog").user("the baths")
    found = search("batsh databse", **narrowed)
    assert found.corrections == (Correction(typed="batsh", searched="baths"),)


def test_a_word_that_some_session_has_is_not_replaced(claude, search):
    claude.session("s1").user("trial")
    claude.session("s2").user("trail")
    assert ids(search("trail")) == ["s2"]


def test_a_phrase_spans_neither_turns_nor_calls_nor_names(claude, search):
    session = claude.session("s1").user("hi").user("drain the pool").user("ceiling fan")
    session.assistant("onePool twoCeiling").run("ls pool").run("ceiling --up")
    assert ids(search('"pool ceiling"')) == []
    assert ids(search('"pool two"')) == []


def test_words_that_meet_in_one_turn_outrank_words_that_are_only_frequent(claude, search):
    scattered = claude.session("scattered").user("hello")
    for word in ["pool", "ceiling", "raise"] * 2:
        scattered.assistant(word).assistant("other things").assistant("and more")
    claude.session("together").user("hello").assistant("Raise the pool ceiling.")
    assert ids(search("raise pool ceiling")) == ["together", "scattered"]


def test_the_snippet_is_where_the_words_meet(claude, search):
    session = claude.session("s1").user("the pool").assistant("a ceiling")
    session.assistant(f"pool {'filler ' * 60}🙂 the pool\n\nceiling {'tail ' * 60}")
    (hit,) = search("pool ceiling").sessions
    assert hit.turn_uuid == session.records[2]["uuid"]
    assert [hit.snippet[start:end] for start, end in hit.highlights] == ["pool", "ceiling"]


def test_a_word_of_a_script_without_spaces_is_one_highlight(claude, search):
    claude.session("s1").user("🤖 数据库连接池满了")
    assert search("连接池").sessions[0].highlights == ((5, 8),)


@pytest.mark.parametrize("prompt", ["Heron watch", "heron  watch?"])
def test_the_snippet_does_not_repeat_the_title(claude, search, prompt):
    claude.session("s1").user(prompt).assistant("All quiet.").title("Heron watch")
    assert search("heron").sessions[0].snippet == "All quiet."


@pytest.mark.parametrize(("query", "times"), [("heron", 1), ("heron egret", 2)])
def test_a_first_prompt_is_shown_again_only_for_a_word_that_the_heading_lacks(
    cli, claude, query, times
):
    claude.session("s1").user(f"Watch the heron {'and wait ' * 5}for the egret")
    cli("trace", "index")
    assert on_terminal("trace", "search", query).count("Watch") == times


def test_a_hit_on_a_withdrawn_turn_is_marked(claude, search):
    session = claude.session("s1").following("root").user("hello").user("use the heron")
    session.rewind("use the heron").user("use the egret")
    assert search("heron").sessions[0].withdrawn
    assert not search("egret").sessions[0].withdrawn


def test_only_a_search_without_a_good_hit_suggests_grep(claude, search):
    claude.session("s1").user("the heron")
    assert search("heron").suggestion is None
    assert search("--heron zeppelin").suggestion == "memhtml trace grep -i -- '--heron zeppelin'"


@pytest.mark.parametrize("variable", ["CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID"])
@pytest.mark.parametrize("query", ["heron", ""])
def test_the_running_session_is_left_out_and_named(cli, claude, variable, query):
    claude.session("old").user("the heron")
    claude.session("now").user("find the heron")
    cli("trace", "index")
    found = cli("trace", "search", query, env={variable: "now"})
    assert [hit["sessionId"] for hit in found["sessions"]] == ["old"]
    assert found["leftOut"] == ["now"]
    with_it = cli("trace", "search", query, "--include-current", env={variable: "now"})
    assert len(with_it["sessions"]) == 2


def test_a_slip_in_the_running_session_does_not_make_a_word_known(claude, search):
    claude.session("old").user("the throughput")
    claude.session("now").user("find the throughtput session")
    assert ids(search("throughtput", leave_out=["now"])) == ["old"]


def test_an_index_of_memories_from_format_1_learns_the_parts_of_names(cli, store):
    cli.write("Slow totals", "The call to loadInvoiceTotals is slow.")
    cli("search", "slow")
    with closing(sqlite3.connect(database(store, "memories"))) as db, db:
        db.execute("INSERT INTO memories_fts (memories_fts) VALUES ('delete-all')")
        db.execute("DELETE FROM _sqlite_migrations WHERE name != 'create_tables'")
        db.execute("PRAGMA user_version = 1")
    assert len(cli("search", "invoice")["hits"]) == 1


@pytest.mark.parametrize(
    ("typed", "expected"), [("throu", ["s1"]), ("throu ", []), ("throughtput", ["s1"])]
)
def test_an_unfinished_word_is_a_prefix_or_else_a_slip(claude, search, typed, expected):
    claude.session("s1").user("pool throughput")
    assert ids(search(typed, unfinished=True)) == expected


def test_a_guess_is_not_remembered_once_the_index_has_changed(claude, search):
    claude.session("s1").user("pool")
    assert ids(search("throughtput")) == []
    claude.session("s2").user("throughput")
    assert ids(search("throughtput")) == ["s2"]


@pytest.mark.parametrize("with_pool", [3, 60])
def test_a_word_that_thousands_of_sessions_have_still_counts(claude, search, with_pool):
    claude.session("both").user("timeout of the pool")
    for number in range(with_pool):
        claude.session(f"pool{number}").user("what is the size of the pool")
    for number in range(2000):
        claude.session(f"timeout{number}").user("timeout again")
    found = ids(search("pool timeout", limit=10))
    assert found[0] == "both"
    assert len(found) == 10


def test_of_thousands_with_a_word_those_that_open_with_it_come_first(claude, search):
    for number in range(60):
        claude.session(f"about{number}").user("the timeout").assistant("It is raised.")
    for number in range(2000):
        claude.session(f"other{number}").user("hello").assistant("No timeout here.")
    assert [hit[:5] for hit in ids(search("timeout", limit=10))] == ["about"] * 10
