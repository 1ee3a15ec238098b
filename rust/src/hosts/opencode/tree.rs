//! The first generation, in which every session, message and part is a file under `storage`:
//! `session/<project>/<session>.json`, `message/<session>/<message>.json` and
//! `part/<message>/<part>.json`.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::conversation::{Message, Part, Revert, Session, spell, top_ancestor};
use super::millisecond;
use crate::hosts::documents::{read_document, unknown_layout};
use crate::json::Value;
use crate::sources::{MAX_DOCUMENT_BYTES, being_written, read_whole, too_large};

/// A message or part that is still incomplete after this long was left so by a crash.
const WRITING_TIME: Duration = Duration::from_mins(1);

/// The files of a session's messages and parts.
pub fn companions(session: &Path) -> Vec<PathBuf> {
    let mut files = files_of(session, "message", session).unwrap_or_default();
    let parts = files.iter().flat_map(|message| files_of(session, "part", message)).flatten();
    files.extend(parts.collect::<Vec<_>>());
    files
}

pub fn as_lines(path: &Path, document: &[u8]) -> io::Result<Vec<u8>> {
    let session = session_in(path, document)?;
    let mut size = 0;
    let mut read = |file: &Path| {
        let bytes = read_member(file)?;
        size += bytes.len() as u64;
        if size > MAX_DOCUMENT_BYTES { Err(too_large(MAX_DOCUMENT_BYTES)) } else { Ok(bytes) }
    };
    let mut messages = Vec::new();
    for file in files_of(path, "message", path)? {
        let mut message = Message::without_parts(&id_of(&file), &read(&file)?).unwrap_or_default();
        for part in files_of(path, "part", &file)? {
            message.parts.push(Part { id: id_of(&part), json: read(&part)? });
        }
        messages.push(message);
    }
    // Ids ascend with time too, but start over every two years.
    messages.sort_by_key(|message| message.at);
    spell(&session, messages)
}

fn session_in(path: &Path, document: &[u8]) -> io::Result<Session> {
    let text = |value: Value<'_>| value.some_text().map(String::from);
    let parent_of = |id: &str| {
        let sibling =
            read_whole(&path.with_file_name(Path::new(&format!("{id}.json")).file_name()?));
        read_document(&sibling.ok()?, |session| Ok(text(session.field("parentID")?))).ok()?
    };
    let session = read_document(document, |session| {
        let [id, time, directory, title, parent, revert] =
            session.fields(["id", "time", "directory", "title", "parentID", "revert"])?;
        let session = Session {
            at: millisecond(time.field("created")?),
            directory: text(directory),
            title: text(title),
            owner: top_ancestor(text(parent), parent_of),
            fork_of: None,
            revert: Revert::of(revert)?,
        };
        Ok(id.is_string().then_some(session))
    })?;
    session.ok_or_else(|| unknown_layout("it has no id"))
}

/// The files of a kind that belong to a session's or a message's file, in the order of their ids.
fn files_of(session: &Path, kind: &str, holder: &Path) -> io::Result<Vec<PathBuf>> {
    let storage = session.ancestors().nth(3).unwrap_or(session);
    let folder = storage.join(kind).join(holder.file_stem().unwrap_or_default());
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut files = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| {
        file.extension().is_some_and(|end| end == "json") && !id_of(file).starts_with('.')
    });
    files.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(files)
}

fn id_of(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().into()
}

/// A message's or a part's JSON. A damaged one is empty, so that it costs only itself.
fn read_member(file: &Path) -> io::Result<Vec<u8>> {
    let bytes = match read_whole(file) {
        Err(error) if error.kind() == ErrorKind::NotFound && !file.is_symlink() => {
            return Err(being_written());
        }
        bytes => bytes?,
    };
    read_document(&bytes, |object| Ok(object.raw().to_vec())).or_else(|error| {
        let age = file.metadata()?.modified()?.elapsed().unwrap_or_default();
        let is_unfinished = error.kind() == ErrorKind::UnexpectedEof && age < WRITING_TIME;
        if is_unfinished { Err(being_written()) } else { Ok(Vec::new()) }
    })
}
