#![no_main]

const PLACES: &[&str] =
    &["projects/shop/agent-transcripts/s1.jsonl", "projects/shop/agent-transcripts/s1.txt"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| memhtml_fuzz::read_as_files("cursor", PLACES, bytes));
