//! What each host's target checks: nothing panics, and two runs over a file give what one gives.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memhtml::events::Reading;
use memhtml::hosts::HOSTS;
use memhtml::json::{Document, Structure};
use memhtml::session::ledger::Delta;
use memhtml::session::opening::read_opening;
use memhtml::session::rows::{Call, Placement, Row, Source, Turn, TurnId};
use memhtml::session::update::{Job, Options, update};
use memhtml::sources::discover::discover;
use memhtml::sources::survey::Survey;
use memhtml::sources::{Keeping, Scratch, Transcript};

type Table<T> = BTreeMap<u32, Row<T>>;

/// The rows of one session with one source.
#[derive(Default)]
struct Archive {
    source: Option<Source>,
    turns: Table<Turn>,
    calls: Table<Call>,
}

impl Archive {
    /// `None` where the file could not be read.
    fn read(mut self, file: Transcript, reading: Reading) -> Option<Self> {
        let mut job = Job {
            session_id: file.owner.session_id.clone(),
            files: vec![Arc::new(file)],
            sources: Vec::from_iter(self.source.clone()),
            ..Job::default()
        };
        self.turns.values().for_each(|row| job.turns.load(row));
        self.calls.values().for_each(|row| job.calls.load(row));
        let mut has_failed = false;
        update(job, Options { reading, is_full: false }, &mut Scratch::default(), |mut changes| {
            has_failed |= !changes.tally.failures.is_empty();
            self.source = changes.sources.pop().or(self.source.take());
            apply(&mut self.turns, changes.turns);
            apply(&mut self.calls, changes.calls);
            Ok(())
        })
        .ok()?;
        (!has_failed).then_some(self)
    }

    fn turns(&self) -> Vec<(Placement, &Turn)> {
        in_order(&self.turns).map(|row| (row.placement, &row.content)).collect()
    }

    /// Each with its turn's key for its turn's number, which depends on the order of reading.
    fn calls(&self) -> Vec<(Placement, Option<&TurnId>, Call)> {
        let key_of = |number| self.turns.get(&number).map(|turn| &turn.content.key);
        let mut calls: Vec<_> = in_order(&self.calls)
            .map(|Row { placement, content, .. }| {
                (*placement, key_of(content.turn), Call { turn: 0, ..content.clone() })
            })
            .collect();
        calls.sort_by_key(|(_, _, call)| call.key);
        calls
    }
}

fn apply<T>(table: &mut Table<T>, delta: Delta<T>) {
    table.extend(delta.added.into_iter().chain(delta.revised).map(|row| (row.number, row)));
    for moved in delta.moved {
        table.get_mut(&moved.number).expect("only stored rows move").placement = moved.placement;
    }
    table.retain(|number, _| !delta.removed.contains(number));
}

fn in_order<T>(table: &Table<T>) -> impl Iterator<Item = &Row<T>> {
    let mut rows: Vec<_> = table.values().collect();
    rows.sort_by_key(|row| (row.placement.position, row.number));
    rows.into_iter()
}

/// The only file under the root, with this content and the owner that its opening names.
fn write(root: &Path, path: &Path, bytes: &[u8]) -> Option<Transcript> {
    fs::write(path, bytes).unwrap();
    let file = discover(&[root.to_owned()]).transcripts.pop().expect("a host finds each place");
    let owner = read_opening(&file, &mut Scratch::default()).ok()?.owner;
    Some(Transcript { owner, ..Transcript::clone(&file) })
}

fn check(root: &Path, path: &Path, bytes: &[u8]) -> Option<()> {
    let start = write(root, path, &bytes[..bytes.len() / 2]);
    let owner = start.as_ref().map(|file| file.owner.session_id.clone());
    let half = start.and_then(|file| Archive::default().read(file, Reading::Everything));
    let file = write(root, path, bytes)?;
    Archive::default().read(file.clone(), Reading::Typed);
    let whole = Archive::default().read(file.clone(), Reading::Everything)?;
    // A file whose second half says whose it is goes to another session.
    let half = half.filter(|_| owner.as_ref() == Some(&file.owner.session_id))?;
    // The first half of a document may say other things than the whole.
    if matches!(file.keeping, Keeping::Lines) {
        let both = half.read(file, Reading::Everything).expect("one run could read it");
        assert_eq!(both.turns(), whole.turns());
        assert_eq!(both.calls(), whole.calls());
        let [both, whole] = [both.source?, whole.source?];
        assert_eq!(both.progress.watermark, whole.progress.watermark);
        if whole.facts.knows_session {
            assert_eq!(both.facts, whole.facts);
        }
    }
    Some(())
}

fn scratch_root() -> PathBuf {
    std::env::temp_dir().join(format!("memhtml-fuzz-{}", std::process::id()))
}

/// Has the host read the bytes as a file at each of these places under a root.
pub fn read_as_files(host: &str, places: &[&str], bytes: &[u8]) {
    let root = scratch_root();
    for path in places.iter().map(|place| root.join(place)) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        check(&root, &path, bytes);
        fs::remove_dir_all(&root).unwrap();
    }
    let host = HOSTS.iter().find(|each| each.name() == host).expect("the host is known");
    let mut structure = Structure::default();
    _ = Document::new(bytes, &mut structure).object_at(0).map(|object| host.tool_texts(object));
    host.titles(Path::new("s1/titles"), &String::from_utf8_lossy(bytes));
}

/// Reads every session of a root that `fill` has made.
pub fn read_root(fill: impl FnOnce(&Path)) {
    let root = scratch_root();
    fs::create_dir_all(&root).unwrap();
    fill(&root);
    for file in Survey::of(std::slice::from_ref(&root)).transcripts() {
        for reading in [Reading::Typed, Reading::Everything] {
            Archive::default().read(Transcript::clone(file), reading);
        }
    }
    fs::remove_dir_all(&root).unwrap();
}
