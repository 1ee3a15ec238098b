#![no_main]

const PLACES: &[&str] = &[
    "tmp/shop/chats/session-2026-08-01T10-00-5d3e9c1a.jsonl",
    "tmp/shop/chats/session-2026-08-01T10-00-5d3e9c1a.json",
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| memhtml_fuzz::read_as_files("gemini", PLACES, bytes));
