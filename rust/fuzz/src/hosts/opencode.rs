//! Each line of the input is a row. Its first letter says of which table, and the rest is its data.

#![no_main]

use std::fs;
use std::path::Path;

use rusqlite::{Connection, params};

const SCHEMA: &str = "
    PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF; BEGIN;
    CREATE TABLE session (id, parent_id, directory, title, revert, time_created, time_updated);
    CREATE TABLE message (id, session_id, time_created, time_updated, data);
    CREATE TABLE part (id, message_id, session_id, time_created, time_updated, data);
    CREATE TABLE session_message (id, session_id, type, seq, time_created, time_updated, data);
    INSERT INTO session VALUES ('ses_1', NULL, '/shop', 'Title', NULL, 1, 2);";

fn rows(bytes: &[u8]) -> impl Iterator<Item = (u32, (&u8, &[u8]))> {
    (1..).zip(bytes.split(|&byte| byte == b'\n').filter_map(<[u8]>::split_first))
}

fn fill_database(root: &Path, bytes: &[u8]) -> rusqlite::Result<()> {
    let db = Connection::open(root.join("opencode.db"))?;
    db.execute_batch(SCHEMA)?;
    for (number, (table, data)) in rows(bytes) {
        let statement = match table {
            b'm' => "INSERT INTO message VALUES ('msg_' || ?1, 'ses_1', ?1, ?1, ?2)",
            b'p' => {
                "INSERT INTO part SELECT 'prt_' || ?1, max(id), 'ses_1', ?1, ?1, ?2 FROM message"
            }
            b'r' => "UPDATE session SET time_updated = ?1, revert = ?2",
            b'u' => {
                "INSERT INTO session_message VALUES ('msg_' || ?1, 'ses_1', 'user', ?1, ?1, ?1, ?2)"
            }
            _ => {
                "INSERT INTO session_message VALUES ('msg_' || ?1, 'ses_1', 'assistant', ?1, ?1, ?1, ?2)"
            }
        };
        db.execute(statement, params![number, String::from_utf8_lossy(data)])?;
    }
    db.execute_batch("COMMIT")
}

fn fill_tree(root: &Path, bytes: &[u8]) -> std::io::Result<()> {
    for (_, (table, data)) in rows(bytes) {
        let path = root.join("storage").join(match table {
            b's' => "session/shop/ses_2.json",
            b'm' => "message/ses_2/msg_1.json",
            _ => "part/msg_1/prt_1.json",
        });
        fs::create_dir_all(path.parent().unwrap())?;
        fs::write(path, data)?;
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    memhtml_fuzz::read_root(|root| {
        fill_database(root, bytes).unwrap();
        fill_tree(root, bytes).unwrap();
    });
});
