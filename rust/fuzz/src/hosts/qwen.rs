#![no_main]

const PLACES: &[&str] = &["projects/shop/chats/5d3e9c1a-7b2f-4c6d-8e0a-1f2b3c4d5e6f.jsonl"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| memhtml_fuzz::read_as_files("qwen", PLACES, bytes));
