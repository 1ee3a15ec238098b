//! Walks trace roots and stats their transcripts. A root's host is told from its layout.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, DirEntry, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::hosts::Host;
use crate::pool::Pool;
use crate::watermark::Stat;

pub struct Transcript {
    pub path: PathBuf,
    /// Which of the roots it was found under.
    pub root: usize,
    pub host: Host,
    /// The name of its project folder; empty for Codex, which has none.
    pub slug: Arc<str>,
    /// `None` for a flat subagent file, where only the records name the parent.
    pub session_id: Option<String>,
    pub is_subagent: bool,
    pub is_regular: bool,
    pub stat: Stat,
    /// Whether a symbolic link led to it.
    pub is_linked: bool,
}

impl Transcript {
    /// The session that its path names, else the file's own name.
    pub fn name(&self) -> Cow<'_, str> {
        self.session_id.as_deref().map_or_else(|| name_of(self.path.file_stem()), Cow::Borrowed)
    }
}

/// A file or folder that could not be read.
pub struct Problem {
    pub path: PathBuf,
    pub reason: String,
}

impl Problem {
    pub fn new(path: &Path, error: &io::Error) -> Self {
        Self { path: path.to_owned(), reason: error.to_string() }
    }
}

#[derive(Default)]
pub struct Listing {
    pub transcripts: Vec<Arc<Transcript>>,
    pub problems: Vec<Problem>,
}

/// Lists the transcripts under `roots` in path order, each once. A missing root holds none.
pub fn discover(roots: &[PathBuf]) -> Listing {
    let mut top = Walker::default();
    let mut folders = Vec::new();
    for (root, path) in roots.iter().enumerate() {
        top.root = root;
        folders.extend(top.folders_of_root(path));
    }
    let mut pool = Pool::start(folders, |folder: &Folder, (): &mut (), queue| {
        let mut walker = Walker { root: folder.root, ..Walker::default() };
        walker.walk(folder);
        queue.send((folder.root, folder.path.clone(), walker.listing), 0)
    });
    let mut walked: Vec<_> =
        std::iter::from_fn(|| pool.receive(Duration::from_mins(1))).flatten().collect();
    walked.sort_unstable_by(|a, b| (a.0, a.1.as_os_str()).cmp(&(b.0, b.1.as_os_str())));
    let mut listing = top.listing;
    for (_, _, found) in walked {
        listing.transcripts.extend(found.transcripts);
        listing.problems.extend(found.problems);
    }
    if roots.len() > 1 || listing.transcripts.iter().any(|transcript| transcript.is_linked) {
        drop_aliases(&mut listing.transcripts);
    }
    listing
}

/// Keeps one path to each file, preferring one that no link leads to.
fn drop_aliases(transcripts: &mut Vec<Arc<Transcript>>) {
    let mut seen = HashSet::new();
    let mut is_alias = vec![false; transcripts.len()];
    // Only files that agree in size and time can be one file, and only those need resolving.
    let mut stats = std::collections::HashMap::<_, u32>::new();
    let key = |transcript: &Transcript| {
        (transcript.stat.size, transcript.stat.mtime_ns, transcript.stat.inode)
    };
    for transcript in transcripts.iter() {
        *stats.entry(key(transcript)).or_default() += 1;
    }
    for linked in [false, true] {
        for (transcript, is_alias) in transcripts.iter().zip(&mut is_alias) {
            if transcript.is_linked == linked && stats[&key(transcript)] > 1 {
                *is_alias = fs::canonicalize(&transcript.path).is_ok_and(|real| !seen.insert(real));
            }
        }
    }
    let mut is_alias = is_alias.into_iter();
    transcripts.retain(|_| is_alias.next() == Some(false));
}

/// A part of a root that one worker walks.
struct Folder {
    root: usize,
    path: PathBuf,
    is_linked: bool,
    is_codex: bool,
}

struct Entry {
    name: String,
    inner: DirEntry,
    is_folder: bool,
    is_linked: bool,
}

#[derive(Default)]
struct Walker {
    root: usize,
    slug: Arc<str>,
    /// Targets of the folder links followed so far, which stops loops.
    followed: HashSet<PathBuf>,
    listing: Listing,
}

impl Walker {
    fn folders_of_root(&mut self, root: &Path) -> Vec<Folder> {
        let real = fs::canonicalize(root).unwrap_or_default();
        let below = |name: &str| {
            let is_itself =
                (root.ends_with(name) || real.ends_with(name)) && !root.join(name).exists();
            if is_itself { root.to_owned() } else { root.join(name) }
        };
        let index = self.root;
        let folder = |path, is_linked, is_codex| Folder { root: index, path, is_linked, is_codex };
        let projects =
            self.entries(&below("projects"), false).into_iter().filter(|entry| entry.is_folder);
        projects
            .map(|entry| folder(entry.inner.path(), entry.is_linked, false))
            .chain(["sessions", "archived_sessions"].map(|name| folder(below(name), false, true)))
            .collect()
    }

    fn walk(&mut self, folder: &Folder) {
        if folder.is_codex {
            self.descend(&folder.path, folder.is_linked, &mut Self::add_codex);
        } else {
            self.slug = name_of(folder.path.file_name()).into();
            self.project(folder);
        }
        self.listing
            .transcripts
            .sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    }

    fn project(&mut self, project: &Folder) {
        let entries = self.entries(&project.path, project.is_linked);
        if let Some(cursor) = entries.iter().find(|entry| entry.name == "agent-transcripts") {
            return self.descend(&cursor.inner.path(), cursor.is_linked, &mut Self::add_cursor);
        }
        for entry in entries {
            if entry.is_folder {
                self.claude_subagents(&entry);
            } else if let Some(stem) = transcript_stem(&entry.name) {
                let is_subagent = stem.starts_with("agent-");
                self.add(&entry, Host::Claude, (!is_subagent).then_some(stem), is_subagent);
            }
        }
    }

    fn claude_subagents(&mut self, session: &Entry) {
        // Older builds also keep one `subagents` folder for a whole project.
        let (folder, parent) = match session.name.as_str() {
            "subagents" => (session.inner.path(), None),
            name => (session.inner.path().join("subagents"), Some(name)),
        };
        let is_linked = session.is_linked || folder.is_symlink();
        self.descend(&folder, is_linked, &mut |walker, entry, stem| {
            if stem.starts_with("agent-") {
                walker.add(entry, Host::Claude, parent, true);
            }
        });
    }

    /// `rollout-2026-04-08T22-26-33-<id>.jsonl`
    fn add_codex(&mut self, entry: &Entry, stem: &str) {
        if let Some(dated) = stem.strip_prefix("rollout-") {
            let id = dated.splitn(6, '-').nth(5).filter(|_| dated.get(10..11) == Some("T"));
            self.add(entry, Host::Codex, Some(id.unwrap_or(dated)), false);
        }
    }

    /// `<id>.jsonl`, `<id>/<id>.jsonl` or `<id>/subagents/<other>.jsonl`
    fn add_cursor(&mut self, entry: &Entry, stem: &str) {
        let path = entry.inner.path();
        let subagents = path
            .ancestors()
            .take_while(|folder| !folder.ends_with("agent-transcripts"))
            .filter(|folder| folder.ends_with("subagents"))
            .last();
        let parent = subagents.and_then(Path::parent).map(|folder| name_of(folder.file_name()));
        self.add(entry, Host::Cursor, Some(parent.as_deref().unwrap_or(stem)), parent.is_some());
    }

    /// Visits each transcript at any depth.
    fn descend(
        &mut self,
        folder: &Path,
        is_linked: bool,
        visit: &mut impl FnMut(&mut Self, &Entry, &str),
    ) {
        let mut pending = vec![(folder.to_owned(), is_linked)];
        while let Some((folder, is_linked)) = pending.pop() {
            for entry in self.entries(&folder, is_linked) {
                if entry.is_folder {
                    let path = entry.inner.path();
                    if !entry.is_linked || self.may_follow(&folder, &path) {
                        pending.push((path, entry.is_linked));
                    }
                } else if let Some(stem) = transcript_stem(&entry.name) {
                    visit(self, &entry, stem);
                }
            }
        }
    }

    /// Refuses a folder that was entered before, or that lies above the one it is reached from.
    fn may_follow(&mut self, from: &Path, link: &Path) -> bool {
        let (Ok(from), Ok(target)) = (fs::canonicalize(from), fs::canonicalize(link)) else {
            return false;
        };
        !from.starts_with(&target) && self.followed.insert(target)
    }

    fn entries(&mut self, folder: &Path, is_linked: bool) -> Vec<Entry> {
        let entry = |inner: io::Result<DirEntry>| {
            let inner = inner?;
            let kind = inner.file_type()?;
            let is_folder = kind.is_dir() || kind.is_symlink() && inner.path().is_dir();
            let name = name_of(Some(&inner.file_name())).into_owned();
            Ok(Entry { name, inner, is_folder, is_linked: is_linked || kind.is_symlink() })
        };
        let listed = fs::read_dir(folder).and_then(|entries| entries.map(entry).collect());
        self.unless_failed(folder, listed).unwrap_or_default()
    }

    fn add(&mut self, entry: &Entry, host: Host, session_id: Option<&str>, is_subagent: bool) {
        let path = entry.inner.path();
        let metadata = if entry.is_linked { fs::metadata(&path) } else { entry.inner.metadata() };
        let Some::<Metadata>(metadata) = self.unless_failed(&path, metadata) else { return };
        self.listing.transcripts.push(Arc::new(Transcript {
            // A joined path has room to spare, and all of them are held at once.
            path: path.as_path().into(),
            root: self.root,
            host,
            slug: Arc::clone(&self.slug),
            session_id: session_id.map(str::to_owned),
            is_subagent,
            is_regular: metadata.is_file(),
            stat: Stat::from(&metadata),
            is_linked: entry.is_linked,
        }));
    }

    /// Records a failure, unless it only says that nothing is there.
    fn unless_failed<T>(&mut self, path: &Path, result: io::Result<T>) -> Option<T> {
        let is_absence = |error: &io::Error| {
            matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
        };
        if let Some(error) = result.as_ref().err().filter(|error| !is_absence(error)) {
            self.listing.problems.push(Problem::new(path, error));
        }
        result.ok()
    }
}

fn transcript_stem(name: &str) -> Option<&str> {
    name.strip_suffix(".jsonl").filter(|stem| !stem.contains(".orphaned-") && *stem != "journal")
}

/// A name as text. Bytes that are not UTF-8 are spelled out, so that two names stay two.
fn name_of(name: Option<&OsStr>) -> Cow<'_, str> {
    let name = name.unwrap_or_default();
    name.to_str()
        .map_or_else(|| name.as_encoded_bytes().escape_ascii().to_string().into(), Cow::Borrowed)
}
