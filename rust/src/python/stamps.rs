//! Stamps for a tree of files, which tell what changed without opening any.

use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use pyo3::prelude::*;

use crate::hash::hash_parts;
use crate::sources::watermark::Stat;

type Stamps = Vec<(OsString, i64)>;

#[pyfunction]
#[expect(clippy::needless_pass_by_value, reason = "pyo3 extracts a path by value")]
pub fn stamp_files(
    py: Python<'_>,
    root: PathBuf,
    folders: Vec<OsString>,
) -> io::Result<(Stamps, Vec<OsString>)> {
    py.detach(|| {
        let (mut pending, mut stamps, mut unreadable) = (folders, Vec::new(), Vec::new());
        while let Some(folder) = pending.pop() {
            match list(&root, &folder, &mut pending, &mut stamps) {
                Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                    unreadable.push(folder);
                }
                Err(error)
                    if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
                outcome => outcome?,
            }
        }
        Ok((stamps, unreadable))
    })
}

fn list(
    root: &Path,
    folder: &OsString,
    pending: &mut Vec<OsString>,
    stamps: &mut Stamps,
) -> io::Result<()> {
    for entry in fs::read_dir(root.join(folder))? {
        let entry = entry?;
        let name = entry.file_name();
        if name.as_encoded_bytes().starts_with(b".") {
            continue;
        }
        let path = [folder.as_os_str(), &name].join("/".as_ref());
        if entry.file_type()?.is_dir() {
            pending.push(path);
        } else {
            stamps.push((path, entry.metadata().map_or(0, |metadata| stamp(&metadata))));
        }
    }
    Ok(())
}

/// With the time of the last change of any kind, which a program that edits a file cannot set back.
fn stamp(metadata: &Metadata) -> i64 {
    #[cfg(unix)]
    let changed_at = {
        use std::os::unix::fs::MetadataExt;
        [metadata.ctime(), metadata.ctime_nsec()]
    };
    #[cfg(not(unix))]
    let changed_at = [0; 2];
    let Stat { size, mtime_ns, inode, .. } = metadata.into();
    let numbers = [size.cast_signed(), mtime_ns, inode, changed_at[0], changed_at[1]];
    hash_parts([numbers.map(i64::to_le_bytes).as_flattened()]).cast_signed()
}
