//! Folds a file's records into its facts and findings. All text is redacted on the way in.

use std::collections::HashSet;
use std::fmt::Write;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::discover::Transcript;
use crate::json::{Parsed, Value};
use crate::record::{Call, Facts, Findings, Reading, Record, Role, Turn};
use crate::redact::redact;
use crate::splice::Records;

/// Opens the consolidation prompt, so that the agent's own sessions can be told from people's.
pub const CONSOLIDATOR_MARKER: &str = "[memhtml:trace-consolidation]";
/// Calls that are never answered must not pile up; the oldest is given up first.
const MAX_OPEN_CALLS: usize = 256;
const MAX_TYPE_NAME_CHARS: usize = 64;

pub struct Fold<'a> {
    transcript: &'a Transcript,
    pub reading: Reading,
    /// Hashes of the uuids of the file's turns.
    seen: HashSet<u64>,
    pub facts: Facts,
    pub findings: Findings,
}

impl Records for Fold<'_> {
    fn take(&mut self, object: Value<'_>) -> Parsed<()> {
        let record = self.transcript.host.parse(object, self.reading)?;
        self.add(record);
        Ok(())
    }

    fn recognises(&self, object: Value<'_>) -> bool {
        self.transcript.host.recognises(object)
    }
}

impl<'a> Fold<'a> {
    pub fn new(transcript: &'a Transcript, reading: Reading) -> Self {
        let facts = Facts { is_subagent: transcript.is_subagent, ..Facts::default() };
        Self { transcript, reading, seen: HashSet::new(), facts, findings: Findings::default() }
    }

    /// Continues where an earlier run stopped.
    pub fn resume(&mut self, facts: &Facts, turn_uuids: &[String]) {
        self.facts.clone_from(facts);
        self.seen.extend(turn_uuids.iter().map(|uuid| xxh3_64(uuid.as_bytes())));
    }

    fn add(&mut self, mut record: Record<'_>) {
        self.findings.records += 1;
        if let Some(name) = &record.unknown_type {
            let name = redact(name).chars().take(MAX_TYPE_NAME_CHARS).collect();
            *self.findings.unknown_types.entry(name).or_default() += 1;
        }
        if let Some((leaf, title)) = record.summary {
            self.findings.summaries.extend(stored(leaf).zip(stored(title)));
        }
        if !record.is_about_session {
            return;
        }
        self.findings.session_records += 1;
        self.add_facts(&record);
        if let Some((role, text)) = record.speech.take() {
            self.add_turn(&record, role, text);
        }
        if self.reading == Reading::Everything {
            self.add_calls(&record);
        }
    }

    fn add_facts(&mut self, record: &Record<'_>) {
        let facts = &mut self.facts;
        if facts.session_id.is_none() {
            facts.is_subagent |= record.opens_subagent;
            let is_named_by_record = record.opens_subagent || self.transcript.session_id.is_none();
            let claimed = is_named_by_record.then(|| stored(record.session_id)).flatten();
            facts.session_id = claimed.or_else(|| Some(self.transcript.name().into_owned()));
        }
        for (first, value) in
            [(&mut facts.cwd, record.cwd), (&mut facts.git_branch, record.git_branch)]
        {
            if first.is_none() {
                *first = stored(value);
            }
        }
        for (last, value) in
            [(&mut facts.ai_title, record.ai_title), (&mut facts.custom_title, record.custom_title)]
        {
            if let Some(title) = stored(value) {
                *last = Some(title);
            }
        }
        if let Some(at) = record.at {
            facts.started_at = Some(facts.started_at.map_or(at, |earliest| earliest.min(at)));
            facts.ended_at = facts.ended_at.max(Some(at));
        }
    }

    fn add_turn(&mut self, record: &Record<'_>, role: Role, text: String) {
        let role = match (role, self.facts.is_subagent) {
            (Role::User, true) => return,
            (_, true) => Role::Subagent,
            (role, false) => role,
        };
        self.facts.is_consolidator |=
            self.facts.turn_count == 0 && role == Role::User && opens_with_marker(&text);
        if self.facts.is_consolidator || self.reading == Reading::Opening {
            return;
        }
        let text = storable(text);
        let uuid = stored(record.uuid).unwrap_or_else(|| self.invent_uuid(record.at, &text));
        if !text.is_empty() && self.seen.insert(xxh3_64(uuid.as_bytes())) {
            self.facts.turn_count += 1;
            self.facts.dialogue_bytes += text.len() as u64;
            self.findings.turns.push(Turn {
                uuid,
                role,
                at: record.at.or(self.facts.ended_at),
                text,
            });
        }
    }

    /// An id that every reading of the turn agrees on, and a replay too where it keeps the time.
    fn invent_uuid(&self, at: Option<i64>, text: &str) -> String {
        let session = self.facts.session_id.as_deref().unwrap_or_default();
        let origin = at.map_or_else(|| xxh3_64(session.as_bytes()), i64::cast_unsigned);
        let seed = xxh3_64_with_seed(&self.facts.turn_count.to_le_bytes(), origin);
        format!("{:016x}", xxh3_64_with_seed(text.as_bytes(), seed))
    }

    fn add_calls(&mut self, record: &Record<'_>) {
        let key_of = |id: Value<'_>| xxh3_64(id.name()).cast_signed();
        for &(id, path, access) in &record.calls {
            let Some(path) = stored(path) else { continue };
            let cwd = || stored(record.cwd).or_else(|| self.facts.cwd.clone());
            let path = absolute(path, cwd);
            let claims_another = record.session_id.is_present()
                && self.facts.session_id.as_deref() != Some(&record.session_id.text());
            let is_replay = record.is_replay || claims_another;
            if self.facts.open_calls.len() == MAX_OPEN_CALLS {
                self.facts.open_calls.remove(0);
            }
            self.facts.open_calls.push(Call {
                key: key_of(id),
                path,
                access,
                at: record.at,
                is_replay,
            });
        }
        for &(id, succeeded) in &record.results {
            let key = key_of(id);
            let ended = self.facts.open_calls.extract_if(.., |call| call.key == key);
            for Call { path, access, at, is_replay, .. } in ended.filter(|_| succeeded) {
                let words = self.findings.touches.entry((path, access)).or_default();
                // With the path and the time, a short key tells calls apart.
                write!(words, "{:x}:{}:{} ", key & 0xff_ffff, at.unwrap_or(0), u8::from(is_replay))
                    .expect("writing to a string");
            }
        }
    }
}

/// A recipe may put a line of its own before our prompt.
fn opens_with_marker(text: &str) -> bool {
    text.lines().take(5).any(|line| line.starts_with(CONSOLIDATOR_MARKER))
}

fn stored(value: Value<'_>) -> Option<String> {
    value.is_string().then(|| storable(value.text().into_owned())).filter(|text| !text.is_empty())
}

/// Redacted, trimmed, and without NULs, at which SQLite's text functions would stop.
fn storable(mut text: String) -> String {
    if memchr::memchr(0, text.as_bytes()).is_some() {
        text = text.replace('\0', " ");
    }
    match redact(text.trim()) {
        std::borrow::Cow::Borrowed(same) if same.len() == text.len() => text,
        changed => changed.into_owned(),
    }
}

/// Resolves `.` and `..` by spelling alone: the path may be from another machine.
fn absolute(path: String, cwd: impl FnOnce() -> Option<String>) -> String {
    let is_rooted = path.starts_with(['/', '\\', '~']) || path.get(1..2) == Some(":");
    if is_rooted && !path.contains("./") && !path.contains("//") {
        return path;
    }
    let path = match cwd() {
        Some(cwd) if !is_rooted => format!("{cwd}/{path}"),
        _ => path,
    };
    let mut parts = Vec::new();
    for (index, part) in path.split('/').enumerate() {
        match part {
            "" | "." if index > 0 => {}
            ".." if parts.len() > 1 => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let windows_style = parts[0].contains('\\');
    parts.join(if windows_style { "\\" } else { "/" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tool_paths_become_absolute_and_plain() {
        for (path, cwd, expected) in [
            ("/a/b.md", "/x", "/a/b.md"),
            ("./b.md", "/x", "/x/b.md"),
            ("../b.md", "/x/y", "/x/b.md"),
            ("/a//c/../b.md", "/x", "/a/b.md"),
            ("src/b.md", r"C:\x", r"C:\x\src\b.md"),
        ] {
            assert_eq!(absolute(path.into(), || Some(cwd.into())), expected);
        }
    }
}
