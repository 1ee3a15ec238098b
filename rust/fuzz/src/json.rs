//! Where serde_json reads an object, the skipping reader finds the same members and strings.

#![no_main]

use std::collections::BTreeMap;

use memhtml::json::{Document, Structure, Value};
use serde_json::Value as Json;

fn assert_same(ours: Value<'_>, theirs: &Json) {
    match theirs {
        Json::Object(expected) => {
            let mut members = BTreeMap::new();
            ours.each_member(|key, value| _ = members.insert(key.text(), value)).unwrap();
            assert!(members.keys().eq(expected.keys()));
            members.into_values().zip(expected.values()).for_each(|(a, b)| assert_same(a, b));
        }
        Json::Array(expected) => {
            let mut elements = expected.iter();
            let compare = |element| {
                assert_same(element, elements.next().unwrap());
                Ok(())
            };
            ours.each_element(compare).unwrap();
            assert_eq!(elements.next(), None);
        }
        Json::String(expected) => assert_eq!(&ours.text(), expected),
        scalar => {
            assert_eq!((ours.is_true(), ours.is_present()), (scalar == true, !scalar.is_null()))
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (line, mut structure) = (bytes.trim_ascii_start(), Structure::default());
    let document = Document::new(line, &mut structure);
    let ours = document.object_at(0);
    if let Ok(theirs @ Json::Object(_)) = serde_json::from_slice(line) {
        assert_same(ours.unwrap(), &theirs);
    } else if let Ok(object) = ours {
        object.strings().for_each(|(_, string)| _ = string.text());
    }
});
