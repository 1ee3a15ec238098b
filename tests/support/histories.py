"""Random transcripts with every kind of record and damage, for property tests."""

from datetime import timedelta

from support.transcripts import AUGUST, Transcripts, as_lines

_WORDS = 'pool heron cache 连接池 café deploy queue "quoted" back\\slash 🙂 {brace}'.split()


def random_files(chance, scratch, records=12):
    """The content of each file of a trace root, by its place there."""
    tree, start = Transcripts(scratch), AUGUST + timedelta(seconds=chance.randrange(10**6))
    one, two = (tree.session(name, start=start) for name in ("s1", "s2"))
    copy = tree.session("s1", cwd="/work/moved", start=start)
    sessions = [one, two, copy, tree.subagent(one), tree.subagent(two, "agent-b2.jsonl")]
    for session in sessions:
        session.user(_sentence(chance))
    files = {}
    for session in sessions:
        content = as_lines(session.records)
        for _ in range(records):
            known = len(session.records)
            _add_something(chance, session, chance.choice(chance.choice(sessions).records))
            lines = as_lines(session.records[known:])
            damage = [b"", b"{broken\n", b"\0\0\0", lines[:30], b"\r\n"]
            content += chance.choices(damage, [20, 1, 1, 1, 1])[0] + lines
        files[session.path.relative_to(scratch)] = content
    return files


def _sentence(chance):
    return " ".join(chance.choices(_WORDS, k=chance.randint(1, 12)))


def _add_something(chance, session, some_record):
    text = _sentence(chance)
    summary = {"type": "summary", "summary": text, "leafUuid": some_record.get("uuid")}
    chance.choice(
        [
            lambda: session.user(text),
            lambda: session.assistant(text),
            lambda: session.queued(text),
            lambda: session.refuse(text),
            lambda: session.title(text, chance.choice(["ai", "custom"])),
            lambda: session.call(
                chance.choice(["Read", "Edit"]), file_path=f"/f{chance.randrange(3)}"
            ),
            lambda: session.result(text, is_error=chance.random() < 0.2),
            lambda: session.raw(summary),
            lambda: session.raw(some_record),
        ]
    )()
