//! Walks trace roots and stats their transcripts, opening none. The hosts say what each name is.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, DirEntry, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::database::{Database, stat_with_log};
use super::watermark::Stat;
use super::{Keeping, Problem, TitleFile, Transcript, name_of, path_bytes};
use crate::hosts::{Found, HOSTS, Host};
use crate::pool::Pool;

/// Folders this far below a root, such as a project's, are each walked by one worker.
const WORKER_DEPTH: usize = 2;

#[derive(Default)]
pub struct Listing {
    pub transcripts: Vec<Arc<Transcript>>,
    pub databases: Vec<Database>,
    pub title_files: Vec<TitleFile>,
    pub problems: Vec<Problem>,
}

/// Lists the transcripts under `roots` in path order, each once. A missing root holds none.
pub fn discover(roots: &[PathBuf]) -> Listing {
    let mut top = Walker::default();
    let mut tops = Vec::new();
    for (root, path) in roots.iter().enumerate() {
        if path.is_file() {
            top.add_named_file(root, path);
        } else {
            tops.extend(Folder::of_root(root, path));
        }
    }
    let may_overlap = roots.len() > 1 || tops.len() > 1;
    let mut folders: Vec<_> =
        tops.into_iter().flat_map(|folder| top.walk(folder, WORKER_DEPTH)).collect();
    // The workers then leave little for the one sort at the end.
    folders
        .sort_unstable_by(|a, b| (a.root, a.path.as_os_str()).cmp(&(b.root, b.path.as_os_str())));
    let mut pool = Pool::start(folders, |folder: Folder, (): &mut (), queue| {
        let mut walker = Walker::default();
        walker.walk(folder, usize::MAX);
        queue.send(walker.finish(), 0)
    });
    let mut listing = top.finish();
    for found in std::iter::from_fn(|| pool.receive(Duration::from_mins(1))).flatten() {
        listing.transcripts.extend(found.transcripts);
        listing.databases.extend(found.databases);
        listing.title_files.extend(found.title_files);
        listing.problems.extend(found.problems);
    }
    sort(&mut listing.transcripts);
    listing.title_files.sort_by(|a, b| (a.stat.mtime_ns, &a.path).cmp(&(b.stat.mtime_ns, &b.path)));
    listing.problems.sort_by(|a, b| a.path.cmp(&b.path));
    listing.problems.dedup_by(|a, b| a.path == b.path);
    listing
        .databases
        .sort_by(|a, b| (a.is_linked, a.root, &a.path).cmp(&(b.is_linked, b.root, &b.path)));
    let mut seen = HashSet::new();
    listing
        .databases
        .retain(|each| fs::canonicalize(&each.path).is_ok_and(|real| seen.insert(real)));
    if may_overlap || listing.transcripts.iter().any(|transcript| transcript.is_linked) {
        drop_aliases(&mut listing.transcripts);
    }
    listing
}

fn sort(transcripts: &mut [Arc<Transcript>]) {
    transcripts.sort_by(|a, b| (a.root, a.path.as_os_str()).cmp(&(b.root, b.path.as_os_str())));
}

/// Keeps one path to each file, preferring one that no link leads to.
fn drop_aliases(transcripts: &mut Vec<Arc<Transcript>>) {
    let mut seen = HashSet::new();
    let mut is_alias = vec![false; transcripts.len()];
    // Only files that agree in size and time can be one file, and only those need resolving.
    let mut stats = HashMap::<_, u32>::new();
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

struct Folder {
    root: usize,
    path: PathBuf,
    /// The names that lead to it from its root.
    place: Vec<String>,
    is_linked: bool,
    /// The host that its root is named after. Of two that keep files alike, it is that one's.
    namesake: Option<&'static dyn Host>,
}

impl Folder {
    /// A root may also be one of the folders that a host keeps in its own, such as `projects`.
    /// Any root can have such a name by chance, so it is then walked as both.
    fn of_root(root: usize, path: &Path) -> impl Iterator<Item = Self> {
        let real = fs::canonicalize(path).unwrap_or_default();
        let is_inner = |name: &String| {
            HOSTS.iter().any(|host| host.enters(&[name])) && !path.join(name).exists()
        };
        let mut names = [path, &real].into_iter().filter_map(Path::file_name).map(as_text);
        let inner = names.find(is_inner).map(|name| vec![name]);
        let places = inner.into_iter().chain([Vec::new()]);
        let namesake = HOSTS.into_iter().find(|host| path.ends_with(host.name()));
        places.map(move |place| Self {
            root,
            path: path.to_owned(),
            place,
            is_linked: false,
            namesake,
        })
    }
}

struct Entry {
    name: String,
    inner: DirEntry,
    is_folder: bool,
    is_link: bool,
}

/// Where a file is, and how the walk came to it.
struct Origin {
    path: PathBuf,
    root: usize,
    is_linked: bool,
}

#[derive(Default)]
struct Walker {
    /// Targets of the folder links followed so far, which stops loops.
    followed: HashSet<PathBuf>,
    /// The last project folder's name, which its transcripts share.
    slug: Arc<str>,
    listing: Listing,
}

impl Walker {
    /// Lists `top` and the folders below it, but returns those at `depth` unlisted.
    fn walk(&mut self, top: Folder, depth: usize) -> Vec<Folder> {
        let (mut pending, mut unlisted) = (vec![top], Vec::new());
        while let Some(folder) = pending.pop() {
            if folder.place.len() == depth {
                unlisted.push(folder);
                continue;
            }
            let entries = self.entries(&folder.path);
            let mut place: Vec<&str> = folder.place.iter().map(String::as_str).collect();
            for entry in &entries {
                place.push(&entry.name);
                if entry.is_folder {
                    pending.extend(self.subfolder(&folder, entry, &place));
                } else {
                    self.add_file(&folder, entry, &place);
                }
                place.pop();
            }
        }
        unlisted
    }

    fn subfolder(&mut self, parent: &Folder, entry: &Entry, place: &[&str]) -> Option<Folder> {
        HOSTS.iter().find(|host| host.enters(place))?;
        let path = entry.inner.path();
        // The folders down to a project's are finite, so any link among them is followed.
        let may_loop = entry.is_link && place.len() > WORKER_DEPTH;
        (!may_loop || self.may_follow(&parent.path, &path)).then(|| Folder {
            root: parent.root,
            path,
            place: place.iter().copied().map(str::to_owned).collect(),
            is_linked: parent.is_linked || entry.is_link,
            namesake: parent.namesake,
        })
    }

    /// Refuses a folder that was entered before, or that lies above the one it is reached from.
    fn may_follow(&mut self, from: &Path, link: &Path) -> bool {
        let (Ok(from), Ok(target)) = (fs::canonicalize(from), fs::canonicalize(link)) else {
            return false;
        };
        !from.starts_with(&target) && self.followed.insert(target)
    }

    fn entries(&mut self, folder: &Path) -> Vec<Entry> {
        let entry = |inner: io::Result<DirEntry>| {
            let inner = inner?;
            let kind = inner.file_type()?;
            let is_folder = kind.is_dir() || kind.is_symlink() && inner.path().is_dir();
            Ok(Entry {
                name: as_text(&inner.file_name()),
                inner,
                is_folder,
                is_link: kind.is_symlink(),
            })
        };
        let listed = fs::read_dir(folder).and_then(|entries| entries.map(entry).collect());
        self.unless_failed(folder, listed).unwrap_or_default()
    }

    fn add_file(&mut self, folder: &Folder, entry: &Entry, place: &[&str]) {
        let mut hosts = folder.namesake.into_iter().chain(HOSTS);
        let Some((host, found)) = hosts.find_map(|host| Some((host, host.finds(place)?))) else {
            return;
        };
        // A joined path has room to spare, and all of them are held at once.
        let path: PathBuf = entry.inner.path().as_path().into();
        let metadata = if entry.is_link { fs::metadata(&path) } else { entry.inner.metadata() };
        if let Some(metadata) = self.unless_failed(&path, metadata) {
            let is_linked = folder.is_linked || entry.is_link;
            self.add(host, found, &metadata, Origin { path, root: folder.root, is_linked });
        }
    }

    /// A root may be a database, of any name.
    fn add_named_file(&mut self, root: usize, path: &Path) {
        let Some(metadata) = self.unless_failed(path, path.metadata()) else { return };
        let name = as_text(path.file_name().unwrap_or_default());
        let by_name = HOSTS.iter().find_map(|&host| Some((host, host.finds(&[&name])?)));
        let by_choice = || HOSTS.iter().find_map(|&host| Some((host, host.finds_chosen(&name)?)));
        if let Some((host, found)) = by_name.or_else(by_choice) {
            self.add(
                host,
                found,
                &metadata,
                Origin { path: path.to_owned(), root, is_linked: false },
            );
        } else {
            let error = io::Error::other("a root must be a folder, or a host's database");
            self.listing.problems.push(Problem::new(path, &error));
        }
    }

    fn add(
        &mut self,
        host: &'static dyn Host,
        found: Found<'_>,
        metadata: &Metadata,
        origin: Origin,
    ) {
        let (Origin { path, root, is_linked }, stat) = (origin, Stat::from(metadata));
        match found {
            Found::Transcript { slug, owner, keeping } => {
                if *self.slug != *slug {
                    self.slug = slug.into();
                }
                // Opening a FIFO would wait for a writer.
                let keeping = if metadata.is_file() {
                    keeping
                } else {
                    Keeping::Unreadable("not a regular file")
                };
                let slug = Arc::clone(&self.slug);
                let mut file =
                    Transcript { path, root, host, slug, owner, keeping, stat, is_linked };
                file.stat = file.stat_with_companions(stat);
                self.listing.transcripts.push(Arc::new(file));
            }
            Found::Titles if metadata.is_file() => {
                self.listing.title_files.push(TitleFile { path, host, stat });
            }
            Found::Database(tables) if metadata.is_file() => {
                let stat = stat_with_log(&path, stat);
                self.listing.databases.push(Database { path, root, host, tables, stat, is_linked });
            }
            Found::Titles | Found::Database(_) => {}
        }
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

    /// Where a transcript is there as plain lines and in another form too, the lines are current.
    fn finish(mut self) -> Listing {
        let transcripts = &mut self.listing.transcripts;
        let is_plain = |file: &Transcript| path_bytes(&file.path).ends_with(b".jsonl");
        if !transcripts.iter().all(|file| is_plain(file)) {
            let name = |file: &Transcript| name_of(path_bytes(&file.path)).to_vec();
            let plain: HashSet<_> =
                transcripts.iter().filter(|file| is_plain(file)).map(|file| name(file)).collect();
            transcripts.retain(|file| is_plain(file) || !plain.contains(&name(file)));
        }
        sort(transcripts);
        self.listing
    }
}

/// A name as text. Bytes that are not UTF-8 are spelled out, so that two names stay two.
fn as_text(name: &OsStr) -> String {
    name.to_str().map_or_else(|| name.as_encoded_bytes().escape_ascii().to_string(), str::to_owned)
}
