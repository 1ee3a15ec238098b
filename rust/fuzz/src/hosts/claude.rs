#![no_main]

const PLACES: &[&str] = &["projects/shop/s1.jsonl", "projects/shop/s1/subagents/agent-a1.jsonl"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| memhtml_fuzz::read_as_files(
    "claude-code",
    PLACES,
    bytes
));
