//! Reads a session's title from `workspace.yaml`, a flat mapping of scalars.

const MAX_GENERATED_CHARS: usize = 100;

/// Newer builds call it `name`, and older ones `summary`.
pub fn title(yaml: &str) -> Option<String> {
    let is_given = lines_of(yaml, "user_named") == ["true"];
    // Until a title is generated, a copy of the first prompt may stand in its place.
    let is_title = |lines: &Vec<&str>| match lines[..] {
        [] | ["null" | "~" | "''" | "\"\""] => false,
        [line] => is_given || line.chars().count() <= MAX_GENERATED_CHARS,
        _ => is_given,
    };
    let lines = ["name", "summary"].into_iter().map(|key| lines_of(yaml, key)).find(is_title)?;
    Some(scalar(&lines))
}

/// The lines over which a key's value is written, without the empty ones.
fn lines_of<'a>(yaml: &'a str, key: &str) -> Vec<&'a str> {
    let mut lines = yaml.lines();
    let Some(first) = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(':')) else {
        return Vec::new();
    };
    let further = lines.take_while(|line| line.is_empty() || line.starts_with(' '));
    std::iter::once(first).chain(further).map(str::trim).filter(|line| !line.is_empty()).collect()
}

/// A value on one line, in whichever style it is written.
fn scalar(lines: &[&str]) -> String {
    if lines[0].starts_with(['|', '>']) {
        return lines[1..].join(" ");
    }
    let written = lines.join(" ");
    let between = |quote| written.strip_prefix(quote)?.strip_suffix(quote);
    let single_quoted = between('\'').map(|text| text.replace("''", "'"));
    let double_quoted =
        between('"').map(|text| serde_json::from_str(&written).unwrap_or(text.to_owned()));
    single_quoted.or(double_quoted).unwrap_or(written)
}
