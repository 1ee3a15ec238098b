//! The reader against serde_json.

use proptest::prelude::*;
use serde_json::{Value as Json, json};

use super::*;

/// Rebuilds a value by walking it, as a parser that skipped nothing would.
fn rebuild(value: Value<'_>) -> Parsed<Json> {
    Ok(match value.raw()[0] {
        b'"' => value.text().into(),
        b'{' => {
            let mut members = Vec::new();
            value.each_member(|key, value| members.push((key, value)))?;
            let rebuilt =
                members.into_iter().map(|(key, value)| Ok((key.text().into(), rebuild(value)?)));
            Json::Object(rebuilt.collect::<Parsed<_>>()?)
        }
        b'[' => {
            let mut elements = Vec::new();
            value.each_element(|element| rebuild(element).map(|element| elements.push(element)))?;
            elements.into()
        }
        _ => serde_json::from_slice(value.raw()).map_err(|_| Malformed)?,
    })
}

fn read(line: &[u8]) -> Parsed<Json> {
    rebuild(Document::new(line, &mut Structure::default()).object_at(0)?)
}

fn any_json() -> impl Strategy<Value = Json> {
    let text = r#"[\\"{}\[\]:, a\n\x00é😀]{0,90}|\\{0,140}"?"#;
    let leaf = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        any::<i32>().prop_map(Json::from),
        text.prop_map(Json::from)
    ];
    leaf.prop_recursive(4, 40, 5, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Json::from),
            prop::collection::vec((text, inner), 0..5).prop_map(Json::from_iter),
        ]
    })
}

proptest! {
    #[test]
    fn reads_what_serde_json_wrote(value in any_json()) {
        let object = json!({ "value": value });
        prop_assert_eq!(read(object.to_string().as_bytes()), Ok(object.clone()));
        prop_assert_eq!(read(format!("{object:#}").as_bytes()), Ok(object));
    }

    #[test]
    fn refuses_every_truncation(value in any_json(), cut in any::<prop::sample::Index>()) {
        let line = json!({ "value": value }).to_string().into_bytes();
        let truncated = &line[..cut.index(line.len())];
        prop_assert!(Document::new(truncated, &mut Structure::default()).object_at(0).is_err());
    }
}

#[test]
fn broken_text_is_repaired_not_refused() {
    let line = b"{\"a\":\"\\ud83d\\ude00 \\ud83d \\ude00\\u0041 \xff \\q \\u12\"}";
    assert_eq!(read(line), Ok(json!({ "a": "😀 \u{fffd} \u{fffd}A \u{fffd} \\q \\u12" })));
}

#[test]
fn broken_structure_is_refused() {
    for line in
        [r#"{"a" 1}"#, r#"{"a":1,}"#, r#"{"a":1 "b":2}"#, "{a:1}", r#"{"a":}"#, r#"{"a":[1}}"#]
    {
        assert_eq!(read(line.as_bytes()), Err(Malformed), "{line}");
    }
}

#[test]
fn a_million_levels_are_skipped_without_recursion() {
    let line =
        format!(r#"{{"deep":{}{},"after":"x"}}"#, "[".repeat(1_000_000), "]".repeat(1_000_000));
    let mut structure = Structure::default();
    let document = Document::new(line.as_bytes(), &mut structure);
    assert_eq!(document.object_at(0).unwrap().field("after").unwrap().text(), "x");
}
