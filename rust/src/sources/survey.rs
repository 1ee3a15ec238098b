//! All that a walk found, by stamp. A database is opened only once its sessions are asked for.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::database::Database;
use super::discover::{Listing, discover};
use super::watermark::Stat;
use super::{Problem, TitleFile, Transcript};

/// The stamps of the sessions in each database, by the database's own stamp.
pub type Contents = BTreeMap<i64, Vec<i64>>;

#[derive(Default)]
pub struct Survey {
    listing: Listing,
    /// Each transcript's place in the listing.
    by_stamp: HashMap<i64, usize>,
    /// Of the databases that were opened, and of those that an earlier run knew as they are.
    pub contents: Contents,
    /// The places of the databases that were opened, or could not be.
    tried: HashSet<usize>,
    /// One number that stands for every file as it is.
    pub digest: i64,
}

impl Survey {
    pub fn of(roots: &[PathBuf]) -> Self {
        let listing = discover(roots);
        let by_stamp = listing.transcripts.iter().map(|file| file.stamp()).zip(0..).collect();
        let mut survey = Self { listing, by_stamp, ..Self::default() };
        let Listing { problems, databases, .. } = &survey.listing;
        survey.digest = (survey.by_stamp.keys().copied())
            .chain(databases.iter().map(Database::stamp))
            .chain(problems.iter().map(|problem| Stat::default().stamp(&problem.path)))
            .fold(survey.titles_stamp(), i64::wrapping_add);
        survey
    }

    pub fn transcripts(&mut self) -> &[Arc<Transcript>] {
        self.open_databases(|_, _| true);
        &self.listing.transcripts
    }

    /// Those of the walk, and of the databases that were opened so far.
    pub fn problems(&self) -> &[Problem] {
        &self.listing.problems
    }

    pub fn title_files(&self) -> &[TitleFile] {
        &self.listing.title_files
    }

    pub fn titles_stamp(&self) -> i64 {
        let stamps = self.title_files().iter().map(|file| file.stat.stamp(&file.path));
        stamps.fold(0, i64::wrapping_add)
    }

    pub fn transcript_count(&self) -> usize {
        let databases = self.listing.databases.iter().enumerate();
        let unopened = databases.filter(|(place, _)| !self.tried.contains(place));
        let remembered = unopened.filter_map(|(_, database)| self.contents.get(&database.stamp()));
        self.listing.transcripts.len() + remembered.map(Vec::len).sum::<usize>()
    }

    /// The transcripts that have none of the stamps, and the stamps that none of them has.
    ///
    /// A database stays closed if it is as it was, and all of its sessions are among the stamps.
    pub fn compare(
        &mut self,
        stamps: &[i64],
        mut earlier: Contents,
    ) -> (Vec<Arc<Transcript>>, HashSet<i64>) {
        let mut stale: HashSet<i64> = stamps.iter().copied().collect();
        for stamp in self.listing.databases.iter().map(Database::stamp) {
            let known = earlier.remove(&stamp).filter(|own| own.iter().all(|s| stale.contains(s)));
            self.contents.extend(known.map(|own| (stamp, own)));
        }
        self.open_databases(|_, known| known.is_none());
        let mut changed: Vec<usize> = (self.by_stamp.iter())
            .filter_map(|(stamp, &place)| (!stale.remove(stamp)).then_some(place))
            .collect();
        for stamp in self.contents.values().flatten() {
            stale.remove(stamp);
        }
        changed.sort_unstable();
        let files = changed.iter().map(|&place| Arc::clone(&self.listing.transcripts[place]));
        (files.collect(), stale)
    }

    pub fn with_stamp(&mut self, stamp: i64) -> Option<Arc<Transcript>> {
        if !self.by_stamp.contains_key(&stamp) {
            self.open_databases(|_, known| known.is_some_and(|own| own.contains(&stamp)));
        }
        self.by_stamp.get(&stamp).map(|&place| Arc::clone(&self.listing.transcripts[place]))
    }

    /// Whether this is the path of a session in a database that could be read, and that lacks it.
    pub fn has_lost(&mut self, path: &Path) -> bool {
        self.open_databases(|database, _| path.parent() == Some(database));
        let mut databases = self.listing.databases.iter();
        let own = databases.find(|database| path.parent() == Some(&database.path));
        own.and_then(|database| self.contents.get(&database.stamp())).is_some_and(|stamps| {
            let mut files =
                stamps.iter().map(|stamp| &self.listing.transcripts[self.by_stamp[stamp]]);
            files.all(|file| file.path.as_os_str() != path.as_os_str())
        })
    }

    /// `is_wanted` is given each one's path, and the stamps of its sessions if they are known.
    fn open_databases(&mut self, is_wanted: impl Fn(&Path, Option<&Vec<i64>>) -> bool) {
        let Listing { databases, transcripts, problems, .. } = &mut self.listing;
        for (place, database) in databases.iter().enumerate() {
            let stamp = database.stamp();
            if !is_wanted(&database.path, self.contents.get(&stamp)) || !self.tried.insert(place) {
                continue;
            }
            match database.transcripts() {
                Ok(found) => {
                    let stamps: Vec<i64> = found.iter().map(|file| file.stamp()).collect();
                    self.by_stamp.extend(stamps.iter().copied().zip(transcripts.len()..));
                    self.contents.insert(stamp, stamps);
                    transcripts.extend(found);
                }
                Err(error) => {
                    self.contents.remove(&stamp);
                    problems.push(Problem::new(&database.path, &error));
                }
            }
        }
    }
}
