//! Secrets that are known only by the name they are given, told from code and prose about them.

use std::ops::Range;

use super::PLACEHOLDER;

/// Each name below has one of these in it.
pub const TRIGGERS: &[&str] = &["pass", "pwd", "secret", "token", "key", "credential", "_auth"];
/// How the names of secrets end, without case or separators.
const NAME_ENDINGS: &[&str] = &[
    "password",
    "passwd",
    "passwort",
    "passphrase",
    "pwd",
    "secret",
    "secretkey",
    "secretkeybase",
    "token",
    "credential",
    "credentials",
    "apikey",
    "accesskey",
    "accountkey",
    "appkey",
    "authkey",
    "clientkey",
    "encryptionkey",
    "licensekey",
    "masterkey",
    "privatekey",
    "signingkey",
];
/// These count only as words of their own: `DB_PASS`, but not `bypass` or `oauth`.
const LAST_WORDS: &[&str] = &["_pass", "-pass", ".pass", "_auth"];
/// The most that a name goes on after its trigger, and the most of it that is looked at.
const MAX_NAME_REST: usize = 6;
const MAX_NAME_BYTES: usize = 40;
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

/// The secret given to the name that `trigger` is part of, if it is a secret's name.
pub fn secret_after(text: &str, trigger: Range<usize>) -> Option<Range<usize>> {
    let is_name_part = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    let bytes = text.as_bytes();
    let end = trigger.end
        + bytes[trigger.end..].iter().take(MAX_NAME_REST).take_while(is_name_part).count();
    let start = trigger.start
        - bytes[..trigger.start].iter().rev().take(MAX_NAME_BYTES).take_while(is_name_part).count();
    let after = &text[end..text.floor_char_boundary(end + MAX_VALUE_BYTES)];
    let unquoted =
        after.trim_start_matches(['\\', '"', '\'', '`', ']', '*']).trim_start_matches([' ', '\t']);
    let operator =
        [":=", "=>", "=", ":"].into_iter().find_map(|operator| unquoted.strip_prefix(operator));
    let stated = [" is: ", " is ", " was "].into_iter().find_map(|verb| after.strip_prefix(verb));
    let before = &text[text.floor_char_boundary(start.saturating_sub(MAX_NAME_BYTES))..start];
    let is_flag = || {
        after.starts_with(' ')
            && before.rsplit(' ').next().is_some_and(|word| word.starts_with("--"))
    };
    let rest =
        operator.or(stated).or_else(|| is_flag().then_some(after))?.trim_start_matches([' ', '\t']);
    if !is_secret_name(&text[start - before.len()..end]) {
        return None;
    }
    let gap = &after[..after.len() - rest.len()];
    let value = match operator {
        Some(_) => assigned_value(Name(&text[start..end]), before, gap, rest),
        None => stated_value(rest),
    }?;
    Some(end + gap.len() + value.start..end + gap.len() + value.end)
}

fn is_secret_name(text: &str) -> bool {
    let lowered = text.to_ascii_lowercase();
    let letters = lowered.replace(['_', '-', ' '], "");
    NAME_ENDINGS.iter().any(|ending| letters.ends_with(ending))
        || LAST_WORDS.iter().any(|word| lowered.ends_with(word))
}

/// Where in `rest` the secret is, after `name` and the `operator` with its spaces.
fn assigned_value(
    name: Name<'_>,
    before: &str,
    operator: &str,
    rest: &str,
) -> Option<Range<usize>> {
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
        let is_secret = match operator {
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
    is_secret.then_some(skipped..skipped + value.len())
}

/// The word after `--password` or `the password is`, which is as often prose.
fn stated_value(rest: &str) -> Option<Range<usize>> {
    let unquoted = rest.trim_start_matches(['"', '\'', '`']);
    let (start, value) = (rest.len() - unquoted.len(), bare(unquoted));
    let is_secret = looks_random(value) && !is_placeholder(value) && !is_code(value, "");
    is_secret.then_some(start..start + value.len())
}

pub fn is_secret_member(key: &str, value: &str) -> bool {
    is_secret_name(key) && Name(key).holds_literal(value)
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
