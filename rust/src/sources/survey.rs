//! All that a walk found, by stamp. A database is opened only once its sessions are asked for.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use rusqlite::Connection;

use super::database::{Database, is_locked};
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
    /// The paths of the sessions in those that were opened.
    members: HashSet<PathBuf>,
    /// See [`Database::hold_open`].
    held_open: Vec<Mutex<Connection>>,
    /// One number that stands for every file as it is. After a locked database, no walk has it.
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
        let remembered = self.unopened().filter_map(|each| self.contents.get(&each.stamp()));
        self.listing.transcripts.len() + remembered.map(Vec::len).sum::<usize>()
    }

    fn unopened(&self) -> impl Iterator<Item = &Database> {
        let databases = self.listing.databases.iter().enumerate();
        databases.filter(|(place, _)| !self.tried.contains(place)).map(|(_, database)| database)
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
        let unopened = self.unopened().map(Database::stamp).collect::<Vec<_>>();
        for stamp in unopened {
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

    /// Whether this is the path of a session in a database that could be read, and the walk has
    /// none there: the session is gone, or the database is now reached by another path.
    pub fn has_lost(&mut self, path: &Path) -> bool {
        let real = path.parent().and_then(|holder| fs::canonicalize(holder).ok());
        let is_own = |database: &Path| real.is_some() && fs::canonicalize(database).ok() == real;
        self.open_databases(|database, _| is_own(database));
        let own = self.listing.databases.iter().find(|database| is_own(&database.path));
        own.is_some_and(|own| self.contents.contains_key(&own.stamp()))
            && !self.members.contains(path)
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
                    self.held_open.extend(database.hold_open().map(Mutex::new));
                    self.members.extend(found.iter().map(|file| file.path.clone()));
                    transcripts.extend(found);
                }
                Err(error) => {
                    self.contents.remove(&stamp);
                    self.digest = self.digest.wrapping_add(is_locked(&error).into());
                    problems.push(Problem::new(&database.path, &error));
                }
            }
        }
    }
}
