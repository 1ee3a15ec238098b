//! The two generations that keep sessions in a database. It also holds logins, so every query
//! names one of the five tables below.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{Hash, Hasher};

use rusqlite::{Connection, Row};
use twox_hash::XxHash3_64;

use super::conversation::{Message, Part, Revert, Session, merge, spell, top_ancestor};
use crate::hash::hash_parts;
use crate::hosts::documents::unknown_layout;
use crate::json::with_object;
use crate::sources::database::{Member, Outcome, Tables};
use crate::sources::watermark::Stat;
use crate::sources::{Owner, being_written};

/// An upgrade leaves the older one in place, with the same ids.
const SESSIONS: [&str; 2] = ["session", "session_v2"];
const ROWS: [&str; 3] = ["message", "part", "session_message"];

pub struct SessionTables;

impl Tables for SessionTables {
    fn sessions(&self, db: &Connection) -> Outcome<Vec<Member>> {
        let schema = Schema::of(db)?;
        let (heads, mut stats) = (schema.heads(None)?, schema.stats()?);
        let member = |(id, head): (&String, &Head)| {
            let top = top_ancestor(head.parent.clone(), |id| heads.get(id)?.parent.clone());
            let mut hash = XxHash3_64::new();
            (head, &top).hash(&mut hash);
            let mut stat = stats.remove(id.as_bytes()).unwrap_or_default();
            stat.mtime_ns = stat.mtime_ns.max(nanoseconds(head.updated_at));
            stat.others = stat.others.wrapping_add(hash.finish());
            let is_subagent = top.is_some();
            let session_id = top.unwrap_or_else(|| id.clone());
            Member {
                id: id.clone(),
                owner: Owner { session_id, is_subagent, is_certain: true },
                stat,
            }
        };
        Ok(heads.iter().map(member).collect())
    }

    fn as_lines(&self, db: &Connection, id: &str) -> Outcome<Vec<u8>> {
        let schema = Schema::of(db)?;
        let head = schema.heads(Some(id))?.remove(id).ok_or_else(being_written)?;
        let (older, newer) = (schema.messages_with_parts(id)?, schema.whole_messages(id)?);
        let messages = if head.is_upgraded { merge(newer, older) } else { merge(older, newer) };
        Ok(spell(&head.session, messages)?)
    }
}

/// A session's own row.
#[derive(Hash)]
struct Head {
    session: Session,
    parent: Option<String>,
    updated_at: i64,
    is_upgraded: bool,
}

/// A database, and the names of its tables.
struct Schema<'a> {
    db: &'a Connection,
    tables: HashSet<String>,
}

impl<'a> Schema<'a> {
    fn of(db: &'a Connection) -> Outcome<Self> {
        let mut query = db.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'")?;
        let tables: HashSet<String> =
            query.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
        let has = |name: &str| tables.contains(name);
        let is_later = |name: &&String| {
            let version = name.strip_prefix("session_v").and_then(|end| end.parse::<u32>().ok());
            version.is_some() && !SESSIONS.contains(&name.as_str())
        };
        if let Some(name) = tables.iter().filter(is_later).min() {
            return Err(unknown_layout(&format!("it has a table {name}")).into());
        }
        let has_messages = has("message") && has("part") || has("session_message");
        // One without any table has only just been made.
        if tables.is_empty() || has_messages && SESSIONS.into_iter().any(has) {
            return Ok(Self { db, tables });
        }
        Err(unknown_layout("it lacks the tables of sessions and messages").into())
    }

    fn has_column(&self, table: &str, column: &str) -> Outcome<bool> {
        Ok(self.db.column_exists(None, table, column)?)
    }

    /// Visits the rows of a table, if there is one. `rest` follows the table's name in the query.
    fn each_row(
        &self,
        columns: &str,
        table: &str,
        (rest, id): (&str, Option<&str>),
        mut visit: impl FnMut(&Row<'_>),
    ) -> Outcome<()> {
        if self.tables.contains(table) {
            let query = self.db.prepare(&format!("SELECT {columns} FROM {table} {rest}"));
            let mut query =
                query.map_err(|_| unknown_layout(&format!("{table} has other columns")))?;
            let mut rows = query.query(rusqlite::params_from_iter(id))?;
            while let Some(row) = rows.next()? {
                visit(row);
            }
        }
        Ok(())
    }

    /// Of one session, or of all.
    fn heads(&self, id: Option<&str>) -> Outcome<BTreeMap<String, Head>> {
        let mut heads = BTreeMap::new();
        for (table, is_upgraded) in SESSIONS.into_iter().zip([false, true]) {
            let mut columns = String::from("id, directory, time_created, time_updated");
            for column in ["title", "parent_id", "revert", "fork_session_id"] {
                columns += ", ";
                columns += if self.has_column(table, column)? { column } else { "NULL" };
            }
            self.each_row(&columns, table, (id.map_or("", |_| "WHERE id = ?"), id), |row| {
                let session = Session {
                    directory: text(row, 1),
                    at: row.get(2).ok(),
                    title: text(row, 4),
                    revert: text(row, 6).and_then(|json| with_object(&json, Revert::of)?),
                    fork_of: text(row, 7),
                    owner: None,
                };
                let (parent, updated_at) = (text(row, 5), row.get(3).unwrap_or(0));
                let head = Head { session, parent, updated_at, is_upgraded };
                heads.insert(text(row, 0).unwrap_or_default(), head);
            })?;
        }
        Ok(heads)
    }

    /// What tells any change in each session's rows. SQLite has a value's length without reading it.
    fn stats(&self) -> Outcome<HashMap<Vec<u8>, Stat>> {
        let mut stats = HashMap::<Vec<u8>, Stat>::new();
        for table in ROWS {
            let columns = "session_id, id, time_updated, octet_length(data)";
            self.each_row(columns, table, ("", None), |row| {
                let (at, size): (i64, u32) = (row.get(2).unwrap_or(0), row.get(3).unwrap_or(0));
                let hash = hash_parts([bytes(row, 1), &at.to_le_bytes(), &size.to_le_bytes()]);
                let stat = stats.entry(bytes(row, 0).to_vec()).or_default();
                stat.size += u64::from(size);
                stat.mtime_ns = stat.mtime_ns.max(nanoseconds(at));
                stat.others = stat.others.wrapping_add(hash);
            })?;
        }
        Ok(stats)
    }

    fn messages_with_parts(&self, id: &str) -> Outcome<Vec<Message>> {
        let mut parts = HashMap::<Vec<u8>, Vec<Part>>::new();
        self.each_row("message_id, id, data", "part", ("WHERE session_id = ?", Some(id)), |row| {
            let part = Part { id: text(row, 1).unwrap_or_default(), json: bytes(row, 2).to_vec() };
            parts.entry(bytes(row, 0).to_vec()).or_default().push(part);
        })?;
        let mut messages = Vec::new();
        let in_order = ("WHERE session_id = ? ORDER BY time_created, id", Some(id));
        self.each_row("id, data, time_created", "message", in_order, |row| {
            let id = text(row, 0).unwrap_or_default();
            let mut message = Message::without_parts(&id, bytes(row, 1)).unwrap_or_default();
            message.at = message.at.or_else(|| row.get(2).ok());
            message.parts = parts.remove(bytes(row, 0)).unwrap_or_default();
            message.parts.sort_by(|a, b| a.id.cmp(&b.id));
            messages.push(message);
        })?;
        Ok(messages)
    }

    fn whole_messages(&self, id: &str) -> Outcome<Vec<Message>> {
        let (table, mut messages) = ("session_message", Vec::new());
        let order = if self.has_column(table, "seq")? { "seq" } else { "time_created, id" };
        let in_order = format!("WHERE session_id = ? ORDER BY {order}");
        self.each_row("id, type, data, time_created", table, (&in_order, Some(id)), |row| {
            let [id, kind] = [0, 1].map(|column| text(row, column).unwrap_or_default());
            let mut message = Message::whole(&id, &kind, bytes(row, 2)).unwrap_or_default();
            message.at = message.at.or_else(|| row.get(3).ok());
            messages.push(message);
        })?;
        Ok(messages)
    }
}

/// Any column can hold a value of any type. One of another type reads as empty.
fn bytes<'a>(row: &'a Row<'_>, column: usize) -> &'a [u8] {
    row.get_ref(column).ok().and_then(|value| value.as_bytes().ok()).unwrap_or_default()
}

fn text(row: &Row<'_>, column: usize) -> Option<String> {
    Some(String::from_utf8_lossy(bytes(row, column)).into_owned()).filter(|text| !text.is_empty())
}

fn nanoseconds(millisecond: i64) -> i64 {
    millisecond.saturating_mul(1_000_000)
}
