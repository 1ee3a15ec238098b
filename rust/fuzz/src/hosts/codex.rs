#![no_main]

const PLACES: &[&str] = &[
    "sessions/rollout-2026-08-01T10-00-00-s1.jsonl",
    "sessions/rollout-2026-08-01T10-00-00-s1.jsonl.zst",
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| memhtml_fuzz::read_as_files("codex", PLACES, bytes));
