//! Finds the directory that a session ran in, which is no field of its file.

use std::path::{Path, PathBuf};

use crate::json::with_object;
use crate::sources::read_whole;

/// The host's folder for the project of a transcript: `tmp/<name>`.
pub fn folder_of(transcript: &Path) -> Option<&Path> {
    let mut folders = transcript.ancestors().skip(1).take(2);
    folders.find(|folder| folder.ends_with("chats"))?.parent()
}

/// The file that holds the project's directory.
pub fn marker_of(transcript: &Path) -> Option<PathBuf> {
    Some(folder_of(transcript)?.join(".project_root"))
}

/// By the marker, or else by the root's list of projects.
pub fn directory_of(transcript: &Path) -> Option<String> {
    let marked = text_in(&marker_of(transcript)?).map(|text| text.trim().to_owned());
    marked.filter(|directory| !directory.is_empty()).or_else(|| listed(folder_of(transcript)?))
}

fn listed(folder: &Path) -> Option<String> {
    let name = folder.file_name()?.to_str()?;
    with_object(&text_in(&folder.parent()?.with_file_name("projects.json"))?, |list| {
        let mut found = None;
        list.field("projects")?.each_member(|directory, given| {
            if given.text() == name {
                found = Some(directory.text().into_owned());
            }
        })?;
        Ok(found)
    })?
}

/// The first directory of the workspace, in the context that the model is given.
pub fn directory_in(context: &str) -> Option<&str> {
    let (_, list) = context.split_once("**Workspace Directories:**\n")?;
    list.lines().next()?.trim().strip_prefix("- ")
}

fn text_in(path: &Path) -> Option<String> {
    String::from_utf8(read_whole(path).ok()?).ok()
}
