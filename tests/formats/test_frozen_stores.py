import shutil
from pathlib import Path

import pytest

from support.consolidation import ASKED, REPLIED
from support.stores import assert_sound, index_content
from support.transcripts import CODEX_ID

FROZEN = sorted(Path(__file__).parent.glob("store-*.zip"))


def test_the_first_format_is_kept():
    assert FROZEN[0].name == "store-1.zip"


@pytest.mark.parametrize("archive", FROZEN, ids=lambda path: path.stem)
def test_a_store_of_every_released_format_opens_whole(cli, claude, store, archive):
    shutil.unpack_archive(archive, store)
    shown = cli("trace", "show", "s1")
    assert (shown["title"], shown["transcriptMissing"]) == ("Pool work", True)
    said = [f"Look: {ASKED}.", f"{REPLIED}.", "A heron in 连接池."]
    assert [turn["text"] for turn in shown["turns"]] == said
    assert (cli.found("herons 连接"), cli.found("tuning")) == (["s1"], [CODEX_ID])
    assert cli.links("--path", "/work/shop/CLAUDE.md") == [("/work/shop/CLAUDE.md", "s1", "wrote")]
    (retired,) = cli("list", "--para", "archive")["files"]
    linked = [link[1:] for link in cli.links("--path", retired["path"])]
    assert linked == [("reader", "read"), ("s1", "wrote"), ("s2", "corrected")]
    assert cli("sleep", "run", "--dry-run")["phases"][0]["batch"] == []
    assert cli("sleep", "merge", *cli("sleep", "status")["awaitingReview"])["merged"]
    assert len(cli("search", "40")["hits"]) == 2
    claude.session("forgotten").user("the merger")
    claude.session("s1").user("a new turn", uuid="new").title("Retitled", "custom")
    cli("trace", "index")
    assert (cli.found("merger"), cli.found("retitled")) == ([], ["s1"])
    assert "work" not in {word for _, word, *_ in index_content(store)["words"]}
    assert_sound(store)
