//! No host's parser panics, and a file read in two runs gives what one run gives.

#![no_main]

use std::io::Cursor;
use std::sync::Arc;

use memhtml::discover::Transcript;
use memhtml::hosts::Host;
use memhtml::json::{Document, Structure};
use memhtml::lines::LIMITS;
use memhtml::record::{Reading, Turn};
use memhtml::scan::{self, Chunk, Job, Resume, Scratch};
use memhtml::watermark::Stat;

/// The last chunk, with the turns of all of them.
fn scan(host: Host, bytes: &[u8], reading: Reading, resume: Option<Resume>) -> Option<Chunk> {
    let stat = Stat { size: bytes.len() as u64, mtime_ns: 1, inode: 1 };
    let transcript = Arc::new(Transcript {
        path: "s1.jsonl".into(),
        root: 0,
        host,
        slug: "shop".into(),
        session_id: Some("s1".into()),
        is_subagent: false,
        is_regular: true,
        stat,
        is_linked: false,
    });
    let (job, mut chunks) = (Job { transcript, resume: resume.map(Box::new) }, Vec::new());
    let send = |chunk| {
        chunks.push(chunk);
        Ok(())
    };
    scan::read(&job, Cursor::new(bytes), stat, reading, LIMITS, &mut Scratch::default(), send)
        .ok()?;
    let turns: Vec<Turn> = chunks.iter().flat_map(|chunk| chunk.findings.turns.clone()).collect();
    let mut last = chunks.pop()?;
    last.findings.turns = turns;
    Some(last)
}

fn check(host: Host, bytes: &[u8]) -> Option<()> {
    scan(host, bytes, Reading::Typed, None);
    let whole = scan(host, bytes, Reading::Everything, None)?;
    let half = scan(host, &bytes[..bytes.len() / 2], Reading::Everything, None)?;
    let turn_uuids = half.findings.turns.iter().map(|turn| turn.uuid.clone()).collect();
    let resume = Resume { watermark: half.watermark, facts: half.facts, turn_uuids };
    let rest = scan(host, bytes, Reading::Everything, Some(resume))?;
    let earlier = if rest.is_tail { half.findings.turns } else { Vec::new() };
    assert_eq!([earlier, rest.findings.turns].concat(), whole.findings.turns);
    assert_eq!((rest.facts, rest.watermark.offset), (whole.facts, whole.watermark.offset));
    Some(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut structure = Structure::default();
    let document = Document::new(bytes, &mut structure);
    for host in [Host::Claude, Host::Codex, Host::Cursor] {
        check(host, bytes);
        _ = document.object_at(0).map(|object| host.tool_texts(object));
    }
});
