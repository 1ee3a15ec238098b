"""Rules of the code's shape, which keep a new field or a new host a small change."""

import random
import re
from contextlib import closing
from pathlib import Path

import pytest
import sqlite_utils

from memhtml import hosts
from memhtml._core import COLUMNS, HOST_NAMES
from memhtml.traces.indexer import index_traces
from support.histories import EVERYTHING, History
from support.stores import database, index_content, query

REPOSITORY = Path(__file__).parents[2]
TABLES = {
    "sessions": "archived_sessions",
    "sources": "sources",
    "turns": "archived_turns",
    "calls": "archived_calls",
    "placements": "archived_turns",
    "summaries": "summaries",
}
# A bare `cursor` pages a list, as SQLite's and Rust's `Cursor` read one. A terminal shows one.
NO_HOST = re.compile(
    r"""sqlite3\.Cursor | \bio::(\{[^}]*)?Cursor | Cursor::new | \bdb\.cursor\(
    | (show|hide)_cursor= | pi\ pm\ ch\ evt  # The last are the prefixes of Stripe's ids.
    | next_?[cC]ursor | parse_cursor | --cursor | (?<![\w."'/-])cursor(?![\w"'/-])""",
    re.VERBOSE,
)


def test_every_column_that_the_core_names_is_in_its_table(cli, store):
    cli("trace", "index")
    for kind, columns in COLUMNS.items():
        declared = query(store, f"SELECT name FROM pragma_table_info('{TABLES[kind]}')")
        assert set(columns) - {name for (name,) in declared} == set(), kind


def shuffle_columns(store):
    """Gives each table its columns in reverse, with a new one in their midst."""
    with closing(sqlite_utils.Database(database(store))) as db:
        others = db.execute(
            "SELECT type, name, sql FROM sqlite_master WHERE sql NOT NULL"
        ).fetchall()
        others = [each for each in others if each[0] in ("view", "index")]
        for kind, name, _ in others:
            db.execute(f'DROP {kind} "{name}"')
        for table in map(db.table, set(TABLES.values())):
            order = [column.name for column in reversed(table.columns)]
            order.insert(len(order) // 2, "novelty")
            table.add_column("novelty", str).transform(column_order=order)
        for _, _, sql in others:
            db.execute(sql)
        db.conn.commit()


def test_an_archive_with_other_columns_between_its_own_works_the_same(cli, tmp_path):
    history = History(random.Random(0), tmp_path, EVERYTHING)
    plain, shuffled = stores = [tmp_path / "plain", tmp_path / "shuffled"]
    for step in range(6):
        history.step()
        for store in stores:
            index_traces(str(store), [str(history.root)])
        if step == 0:
            shuffle_columns(shuffled)
    assert query(shuffled, "SELECT min(cid) > 0 FROM pragma_table_info('sources') WHERE pk") == [
        (1,)
    ]
    assert index_content(shuffled) == index_content(plain)
    commands = [("search", "heron"), ("show", "s1"), ("links", "--session-id", "s1")]
    for command in [*commands, ("forget", "s2", "--yes")]:
        expected = cli("trace", *command, "--repo", plain)
        assert cli("trace", *command, "--repo", shuffled) == expected
    assert index_content(shuffled) == index_content(plain)


def test_every_parser_has_a_descriptor():
    assert set(HOST_NAMES) <= hosts.BY_NAME.keys()


@pytest.mark.parametrize("folder", ["python/memhtml", "rust/src"])
def test_no_source_outside_the_hosts_folder_names_a_host(folder):
    # Two letters are part of many words, so such a name counts only as a word.
    words = (name.partition("-")[0] for name in HOST_NAMES)
    patterns = (word if len(word) > 2 else f"(?<![a-z]){word}(?![a-z])" for word in words)
    names = re.compile("|".join(patterns), re.IGNORECASE)
    sources = [
        path
        for path in (REPOSITORY / folder).rglob("*")
        if path.suffix in (".py", ".pyi", ".rs")
        and REPOSITORY / folder / "hosts" not in path.parents
    ]
    assert sources
    naming = [
        f"{path.name}: {line.strip()}"
        for path in sources
        for line in path.read_text(encoding="utf-8").splitlines()
        if names.search(NO_HOST.sub("", line))
    ]
    assert naming == []
