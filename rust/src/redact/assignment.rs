//! Secrets that are known only by the name they are given, told from code and prose about them.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::{PLACEHOLDER, ascii_regex};

pub const TRIGGERS: &[&str] = &["pass", "pwd", "secret", "token", "key", "credential", "_auth"];

/// The endings of names that hold secrets.
macro_rules! name {
    () => {
        r"(?i:pass(?:w(?:or)?d|wort|phrase)|[_.-]pass|pwd|secret(?:[_-]?key(?:[_-]?base)?)?|token|credentials?|_auth
            |(?:api|access|account|app|auth|client|encryption|license|master|private|signing)[_\ -]?key)"
    };
}

/// A name and its operator. The value is read by hand, so that one inside it is still found.
pub const ASSIGNED: &str =
    concat!("(?x)(", name!(), r#")\\?["'`\]*]{0,2}([\ \t]*(?::=|=>|=|:)[\ \t]*)"#);
/// `--password x` and `the password is x`.
pub const STATED: &str = concat!(
    "(?x)(?:--[a-z-]*",
    name!(),
    "|",
    name!(),
    r#"\ (?:is|was):?)\ +["'`]?([^\s"'`]{5,}[^\s"'`.,;)])"#
);

/// Longer than any token; keeps a line full of names linear.
const MAX_VALUE_BYTES: usize = 8192;
const NOT_VALUES: &[&str] = &[
    "none",
    "null",
    "nil",
    "undefined",
    "true",
    "false",
    "str",
    "string",
    "int",
    "bool",
    "boolean",
    "bytes",
    "text",
    "any",
    "required",
    "optional",
    "redacted",
    "read",
    "write",
    "include",
    "omit",
    "same-origin",
];

pub fn assigned_value(text: &str, found: &Captures<'_>) -> Option<Range<usize>> {
    let (ending, operator) = (found.get(1)?.range(), found.get(2)?.range());
    let before =
        text[..ending.start].trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let name = Name(&text[before.len()..ending.end]);
    let rest = &text[operator.end..text.floor_char_boundary(operator.end + MAX_VALUE_BYTES)];
    let (skipped, value, is_secret) = if let Some((skipped, value)) = quoted(rest) {
        (skipped, value, name.holds_literal(value))
    } else {
        let unstarred =
            rest.strip_prefix("** ").unwrap_or(rest).trim_start_matches(['"', '\'', '`']);
        let value = bare(unstarred);
        let after = &unstarred[value.len()..];
        let is_alone =
            before.trim_end_matches([' ', '\t', '-']).chars().next_back().is_none_or(|c| c == '\n')
                && after.chars().next().is_none_or(|c| c == '\n' || c == '\r');
        let is_secret = match &text[operator.clone()] {
            _ if value.starts_with(['=', ':'])
                || is_placeholder(value)
                || is_code(value, after) =>
            {
                false
            }
            "=" if name.is_shouted() || name.is_password() => !name.is_directory(value),
            spaced
                if spaced.trim() == ":"
                    && name.is_password()
                    && (is_alone || name.is_shouted()) =>
            {
                value.len() >= 4
            }
            _ => looks_random(value) && !name.is_directory(value),
        };
        (rest.len() - unstarred.len(), value, is_secret)
    };
    let start = operator.end + skipped;
    is_secret.then_some(start..start + value.len())
}

pub fn stated_value(text: &str, found: &Captures<'_>) -> Option<Range<usize>> {
    let range = found.get(1)?.range();
    let value = text.get(range.clone())?;
    (looks_random(value) && !is_placeholder(value) && !is_code(value, "")).then_some(range)
}

pub fn is_secret_member(key: &str, value: &str) -> bool {
    static SECRET_NAME: LazyLock<Regex> =
        LazyLock::new(|| ascii_regex(concat!("(?x)", name!(), "$")));
    SECRET_NAME.is_match(key.as_bytes()) && Name(key).holds_literal(value)
}

/// Whether what follows `Bearer` is a token rather than the next word of a sentence.
pub fn is_credential(value: &str, is_in_header: bool) -> bool {
    let is_word = value[1..].bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
        && value.len() < 20;
    !is_placeholder(value)
        && !is_code(value, "")
        && (looks_random(value) || is_in_header && !is_word)
}

/// A stand-in for a value: a variable, a template slot, a mask or a type.
pub fn is_placeholder(value: &str) -> bool {
    let lowered = value.to_ascii_lowercase();
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '('])
            || name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
            || name
                .bytes()
                .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
    });
    is_variable
        || value.starts_with(&PLACEHOLDER[..PLACEHOLDER.len() - 1])
        || value.starts_with(['<', '{', '[', '('])
        || matches!(value.as_bytes(), [b'%', _] | [b'%', b'(', ..] | [b'%', .., b'%'])
        || value.chars().all(|c| "*xX.…•-_\\".contains(c))
        || NOT_VALUES.contains(&&*lowered)
        || ["your_", "your-"].iter().any(|opening| lowered.starts_with(opening))
}

#[derive(Clone, Copy)]
struct Name<'a>(&'a str);

impl Name<'_> {
    /// Spelled as an environment variable.
    fn is_shouted(self) -> bool {
        !self.0.contains(|c: char| c.is_ascii_lowercase())
    }

    /// People choose passwords, so unlike a token one need not look random.
    fn is_password(self) -> bool {
        let lowered = self.0.to_ascii_lowercase();
        ["password", "passwd", "passwort", "passphrase", "pwd"]
            .iter()
            .any(|ending| lowered.ends_with(ending))
    }

    /// `PWD` is also the working directory, and `…_CREDENTIALS` often a file.
    fn is_directory(self, value: &str) -> bool {
        let is_path = value.starts_with("~/") || value.starts_with("./") || value.starts_with('/');
        is_path
            && ["pwd", "credentials"]
                .iter()
                .any(|ending| self.0.to_ascii_lowercase().ends_with(ending))
    }

    fn holds_literal(self, value: &str) -> bool {
        let is_sentence = value.contains(' ') && value.to_ascii_lowercase().contains("password");
        let is_named_plainly = self.is_password()
            || self.is_shouted()
            || self.0.to_ascii_lowercase().contains("secret");
        !is_placeholder(value)
            && !self.is_directory(value)
            && !is_sentence
            && (looks_random(value)
                || is_named_plainly
                    && value.len() >= 3
                    && (self.is_password() || !value.contains(' ')))
    }
}

/// The length of the opening quote, and the text up to the closing one on the same line.
fn quoted(rest: &str) -> Option<(usize, &str)> {
    let quote = ["\\\"", "\"", "'", "`", "“"].into_iter().find(|quote| rest.starts_with(quote))?;
    let closing = if quote == "“" { "”" } else { quote };
    let inside = &rest[quote.len()..];
    let is_unescaped = |(at, _): &(usize, &str)| !inside[..*at].ends_with('\\');
    let value = &inside[..inside.match_indices(closing).find(is_unescaped)?.0];
    // `"password: " + name + "…"`: that quote closed a string, it did not open one.
    (!value.contains('\n') && !value.starts_with([' ', ',', ')'])).then_some((quote.len(), value))
}

fn bare(rest: &str) -> &str {
    let word =
        rest.split(|c: char| c.is_whitespace() || "\"'`".contains(c)).next().unwrap_or_default();
    // The next pair of a query string or connection string, or an escaped newline.
    let next_pair = word.match_indices(['&', ';', ',']).map(|(at, _)| at).find(|&at| {
        word[at + 1..]
            .trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '_')
            .starts_with('=')
    });
    let end = next_pair.into_iter().chain(word.find("\\n")).min().unwrap_or(word.len());
    word[..end].trim_end_matches(['.', ',', ';', ')', '}', '\\'])
}

/// An expression or a variable's name, judged with the text `after` it.
fn is_code(value: &str, after: &str) -> bool {
    let value = value.trim_start_matches(['&', '*', '!']);
    let rest = value.trim_start_matches(|c: char| c.is_ascii_alphabetic() || "_.:?".contains(c));
    let path = &value[..value.len() - rest.len()];
    let lowered = path.to_ascii_lowercase();
    let names_a_secret =
        ["pass", "pwd", "secret", "token", "key"].iter().any(|word| lowered.contains(word));
    let is_call = value.find('(').is_some_and(|at| {
        value[..at].bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.:!".contains(&byte))
            && (value[..at].contains(['.', '_', ':']) || rest.starts_with('('))
    });
    is_call
        || !path.is_empty() && rest.starts_with(['[', '<', '{'])
        || rest.is_empty() && value.len() < 40 && is_identifier(path, names_a_secret, after)
}

fn is_identifier(path: &str, names_a_secret: bool, after: &str) -> bool {
    let is_bare_name = ["password", "passwd", "secret", "token", "pwd"].contains(&path);
    path.contains('.')
        || path.contains("::")
        || after.starts_with([',', ')'])
        || is_bare_name
        || names_a_secret && path.contains('_')
}

/// Not a word, a number or a name made of words.
fn looks_random(value: &str) -> bool {
    let count = |class: fn(&u8) -> bool| value.bytes().filter(class).count();
    let (digits, upper, lower) =
        (count(u8::is_ascii_digit), count(u8::is_ascii_uppercase), count(u8::is_ascii_lowercase));
    let is_long_run = value.len() >= 20
        && (upper * 4 >= value.len()
            || value.bytes().all(|byte| byte.is_ascii_alphanumeric())
                && (upper == 0 || lower == 0));
    !value.contains(char::is_whitespace)
        && value.len() >= 6
        && (digits > 0 && upper + lower > 0
            || is_long_run && !value.contains('_')
            || is_long_run && lower > 0)
}
