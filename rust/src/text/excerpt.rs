//! Cuts a one-line excerpt around a match.

use std::ops::Range;

/// Bytes shown before the match, and in all.
const LEAD: usize = 60;
pub const WIDTH: usize = 220;

/// The text before `focus`, the focus, and the text after it, with white space collapsed.
pub fn excerpt(text: &str, focus: Range<usize>) -> [String; 3] {
    let focus = focus.start..text.floor_char_boundary(focus.end.min(focus.start + WIDTH));
    let mut start = text.floor_char_boundary(focus.start.saturating_sub(LEAD));
    let mut end = text.floor_char_boundary((start + WIDTH).max(focus.end + LEAD / 2));
    if start > 0 {
        start += text[start..focus.start].find([' ', '\n']).map_or(0, |space| space + 1);
    }
    if end < text.len() {
        end = text[focus.end..end].rfind([' ', '\n']).map_or(end, |space| focus.end + space);
    }
    let ellipsis = |is_cut| if is_cut { "…" } else { "" };
    [
        ellipsis(start > 0).to_owned() + collapse(&text[start..focus.start]).trim_start(),
        collapse(&text[focus.clone()]),
        collapse(&text[focus.end..end]).trim_end().to_owned() + ellipsis(end < text.len()),
    ]
}

fn collapse(text: &str) -> String {
    let mut collapsed = String::with_capacity(text.len());
    for character in text.chars() {
        if !character.is_whitespace() {
            collapsed.push(character);
        } else if !collapsed.ends_with(' ') {
            collapsed.push(' ');
        }
    }
    collapsed
}
