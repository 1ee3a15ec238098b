#![no_main]

const PLACES: &[&str] = &["sessions/5d3e9c1a-7b2f-4c6d-8e0a-1f2b3c4d5e6f.json"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| memhtml_fuzz::read_as_files("augment", PLACES, bytes));
