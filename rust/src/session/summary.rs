//! Sums a session up from its sources and turns. The order they were read in does not matter.

use std::collections::HashMap;

use super::facts::{Facts, place_in};
use super::ledger::Ledger;
use super::rows::{Session, Source, Turn};
use crate::sources::name_of;

/// `None` where no source ever held a record about the session.
pub fn summarise(
    sources: &[Source],
    turns: &Ledger<Turn>,
    given_title: Option<String>,
) -> Option<Session> {
    let mut all: Vec<&Source> =
        sources.iter().filter(|source| source.facts.knows_session).collect();
    all.sort_by_key(|source| {
        (source.is_subagent, source.facts.started_at.unwrap_or(i64::MAX), &source.path)
    });
    let mains = &all[..all.partition_point(|source| !source.is_subagent)];
    // Subagents lend a session their times and folder only where it has no main file.
    let leading = if mains.is_empty() { &all } else { mains };
    let latest = leading.iter().max_by_key(|source| (is_present(source), source.facts.ended_at))?;
    let time = |pick: fn(&Facts) -> Option<i64>| {
        leading.iter().map(move |source| pick(&source.facts).unwrap_or(source.facts.modified_at))
    };
    // What a file says today counts before what one said that is gone.
    let (present, gone): (Vec<&Source>, _) = mains.iter().partition(|source| is_present(source));
    let said = |pick: fn(&[&Source]) -> Option<String>| pick(&present).or_else(|| pick(&gone));
    let ai_title = said(|sources| newest(sources, |facts| facts.ai_title.as_ref()));
    let custom_title = said(|sources| newest(sources, |facts| facts.custom_title.as_ref()));
    let mut session = Session {
        session_id: latest.session_id.clone(),
        host: latest.host.clone(),
        slug: latest.facts.slug.clone(),
        cwd: said(|sources| {
            last(sources, |facts| facts.moved_to.as_ref())
                .or_else(|| first(sources, |facts| facts.directories.first()))
        }),
        git_branch: said(|sources| first(sources, |facts| facts.branches.first())),
        directories: every(&all, |facts| &facts.directories),
        branches: every(&all, |facts| &facts.branches),
        parent_id: said(|sources| first(sources, |facts| facts.parent_id.as_ref())),
        started_at: time(|facts| facts.started_at).min(),
        ended_at: time(|facts| facts.ended_at).max(),
        title: given_title.clone().or(custom_title).or_else(|| ai_title.clone()),
        given_title,
        ai_title,
        largest_size: largest_size(mains),
        ..Session::default()
    };
    count_turns(&mut session, &all, turns);
    Some(session)
}

fn is_present(source: &Source) -> bool {
    source.stamp.is_some() && source.holds_session
}

fn first(sources: &[&Source], pick: fn(&Facts) -> Option<&String>) -> Option<String> {
    sources.iter().find_map(|source| pick(&source.facts)).cloned()
}

fn last(sources: &[&Source], pick: fn(&Facts) -> Option<&String>) -> Option<String> {
    sources.iter().rev().find_map(|source| pick(&source.facts)).cloned()
}

/// Like [`last`], but of several copies of a session, the one that was changed last counts.
fn newest(sources: &[&Source], pick: fn(&Facts) -> Option<&String>) -> Option<String> {
    let saying = sources.iter().map(|source| &source.facts).filter(|facts| pick(facts).is_some());
    pick(saying.max_by_key(|facts| (facts.started_at, facts.ended_at, facts.modified_at))?).cloned()
}

fn every(sources: &[&Source], pick: fn(&Facts) -> &Vec<String>) -> Vec<String> {
    let mut names = Vec::new();
    for name in sources.iter().flat_map(|source| pick(&source.facts)) {
        place_in(&mut names, name);
    }
    names
}

/// Segments add up; copies of one file do not.
fn largest_size(mains: &[&Source]) -> u64 {
    let mut by_name = HashMap::<_, u64>::new();
    for source in mains {
        let size = by_name.entry(name_of(&source.path)).or_default();
        *size = source.facts.largest_size.max(*size);
    }
    by_name.values().sum()
}

fn count_turns(session: &mut Session, in_order: &[&Source], turns: &Ledger<Turn>) {
    let place_of = |number| in_order.iter().position(|source| source.number == number);
    let mut opening = None;
    for turn in turns.entries() {
        let (placement, is_prompt) = (turn.placement, turn.content);
        session.last_turn = session.last_turn.max(turn.number);
        session.withdrawn_count += u32::from(placement.is_withdrawn);
        if is_prompt {
            session.prompt_count += 1;
            let order = (
                placement.is_withdrawn,
                place_of(placement.source),
                placement.position,
                placement.has_left,
            );
            opening = opening.into_iter().chain([(order, turn.number)]).min();
        }
    }
    session.opening_turn = opening.map_or(0, |(_, number)| number);
}
