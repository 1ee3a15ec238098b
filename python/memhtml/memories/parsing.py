"""Reads a memory's HTML."""

import hashlib
import os
import re
import stat
from itertools import groupby
from operator import itemgetter

from selectolax.lexbor import LexborHTMLParser, LexborNode

from memhtml import instants
from memhtml.memories.model import READABLE_TYPES, Edge, Memory

PREFIX = "memhtml-"
MAX_BYTES = 4 << 20
MAX_TAGS = 20_000
"""The time that HTML parsing takes grows with the square of the nesting."""

# These two define the content hash, which must equal the npm tool's.
_INLINE = frozenset("a abbr cite code data dfn em kbd mark q samp span strong time var".split())
_SPACES = re.compile(r"[ \t\n\f\r]+")


class MalformedError(ValueError):
    pass


def read_content(file: str) -> bytes:
    mode = os.lstat(file).st_mode
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
        raise MalformedError("it is a link or a device, not a file")
    with open(file, "rb") as stream:
        size = os.fstat(stream.fileno()).st_size
        return stream.read(min(size, MAX_BYTES) + 1)


def parse_tree(content: bytes) -> LexborHTMLParser:
    if len(content) > MAX_BYTES or content.count(b"<") > MAX_TAGS:
        raise MalformedError(f"over the limit of {MAX_BYTES >> 20} MiB or {MAX_TAGS:,} tags")
    return LexborHTMLParser(content, encoding=True)


def parse_memory(content: bytes) -> Memory:
    tree = parse_tree(content)
    articles, titles = tree.tags("article"), tree.css("head > title")
    if len(articles) != 1:
        raise MalformedError(f"it needs one <article>, and has {len(articles)}")
    if not (title := titles and " ".join(titles[0].text().split())):
        raise MalformedError("it has no <title>")
    article = articles[0]
    body, gist = text_of(article), _claim_of(article)
    if "\ufffd" in title + body and "\ufffd".encode() not in content:
        raise MalformedError("its text is not in the encoding that it declares; save it as UTF-8")
    _check_inert(tree)
    metas = _named(tree, "meta", "name", "content")
    times = article.css("time[datetime]")
    return Memory(
        title,
        _checked(dict(reversed(metas))),
        tags=[value for name, value in metas if name == "tag"],
        entities=[value for name, value in metas if name == "entity"],
        edges=[
            Edge(rel.replace("-", "_"), href) for rel, href in _named(tree, "link", "rel", "href")
        ],
        gist=gist,
        body=body,
        disclosure="\n".join(filter(None, [gist, *_disclosed(article)])),
        html=(article.inner_html or "").strip(),
        content_hash=f"sha256:{hashlib.sha256(body.encode()).hexdigest()}",
        event_at=times[0].attributes["datetime"] if times else None,
    )


def text_of(element: LexborNode) -> str:
    """The edge of a block counts as a space, and spaces collapse outside `<pre>`."""
    pieces: list[tuple[bool, str]] = []
    pending: list[tuple[LexborNode | None, bool]] = [(element, False)]
    while pending:
        node, is_verbatim = pending.pop()
        if node is None:
            pieces.append((False, " "))
        elif (tag := node.tag) == "-text":
            pieces.append((is_verbatim, node.text_content or ""))
        elif tag != "-comment":
            if tag not in _INLINE:
                pieces.append((False, " "))
                pending.append((None, False))
            child = node.last_child
            while child is not None:
                pending.append((child, is_verbatim or tag == "pre"))
                child = child.prev
    runs = [
        (kept, "".join(map(itemgetter(1), run))) for kept, run in groupby(pieces, itemgetter(0))
    ]
    text = "".join(run if is_kept else _SPACES.sub(" ", run) for is_kept, run in runs)
    return text.removeprefix(" ").removesuffix(" ")


def _named(tree: LexborHTMLParser, tag: str, key: str, value: str) -> list[tuple[str, str]]:
    elements = (node.attributes for node in tree.css(f"head > {tag}"))
    pairs = ((attributes.get(key) or "", attributes.get(value) or "") for attributes in elements)
    return [(name[len(PREFIX) :], text.strip()) for name, text in pairs if name.startswith(PREFIX)]


def _checked(metas: dict[str, str]) -> dict[str, str]:
    for name, allowed in (("type", READABLE_TYPES), ("status", ("active", "archived"))):
        if metas.get(name) not in allowed:
            raise MalformedError(f"{PREFIX}{name} must be one of: {', '.join(allowed)}")
    for name in ("created", "updated"):
        if instants.from_iso_or_none(metas.get(name)) is None:
            raise MalformedError(f"{PREFIX}{name} must be a time such as 2026-08-01T10:00:00Z")
    return metas


def _claim_of(article: LexborNode) -> str:
    marks, first_block = article.css("mark"), article.css_first("p, li")
    if len(marks) != 1:
        raise MalformedError(f"the article needs one <mark>, its claim, and has {len(marks)}")
    if first_block is None or first_block.css_first("mark") is None:
        raise MalformedError("the <mark> must be in the article's first <p> or <li>")
    if not (claim := text_of(marks[0]).strip()):
        raise MalformedError("the claim is empty")
    return claim


def _check_inert(tree: LexborHTMLParser) -> None:
    for node in tree.css("html, body, body *, script, style"):
        if node.tag in ("script", "style"):
            raise MalformedError(f"<{node.tag}> is not allowed")
        for name in node.attributes:
            if name in ("class", "style") or name.startswith("on"):
                raise MalformedError(f"the {name} attribute of <{node.tag}> is not allowed")


def _disclosed(article: LexborNode) -> list[str]:
    summaries, definitions, citations, term = [], [], [], ""
    for node in article.css("summary, dt, dd, cite, q"):
        text = text_of(node).strip()
        if node.tag == "summary":
            summaries.append(text)
        elif node.tag == "dt":
            term = text
        elif node.tag == "dd":
            definitions.append(f"{term}: {text}")
        else:
            citations.append(text)
    return summaries + definitions + citations
