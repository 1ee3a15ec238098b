//! The one secret scrubber. Redacting twice changes nothing, so it also serves to find leaks.

mod assignment;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Captures, Regex, RegexBuilder};

pub const PLACEHOLDER: &str = "[redacted]";

struct Rule {
    /// Text without any of these is passed over. Compared without case.
    triggers: &'static [&'static str],
    pattern: &'static str,
    /// The part of a match that is secret, if any.
    secret: fn(&str, &Captures<'_>) -> Option<Range<usize>>,
}

const RULES: [Rule; 9] = [
    Rule {
        triggers: &["private key"],
        // A key that was cut short has no end line, so the body is matched by its alphabet.
        // Between its lines come quoting, escapes, line numbers or PEM headers.
        pattern: r#"(?x) -----BEGIN[\ A-Z0-9]*\ PRIVATE\ KEY(?:\ BLOCK)?-----
            (?: (?: [\s"'+,>|\#*:-] | \\[nr] | [0-9] | → | (?:Proc-Type|DEK-Info|Version|Comment):[\ -~]* )*
                [A-Za-z0-9+/=]{16,} )+
            (?: (?: [\s"'+,>|\#*:A-Za-z0-9/=\\] | → ){0,80} -----END[\ A-Z0-9]*\ PRIVATE\ KEY(?:\ BLOCK)?----- )?
            | -----BEGIN[\ A-Z0-9]*\ PRIVATE\ KEY----- [\sA-Za-z0-9+/=\\]+ -----END[\ A-Z0-9]*\ PRIVATE\ KEY-----"#,
        secret: |_, found| Some(found.get_match().range()),
    },
    Rule {
        triggers: &[
            "sk-",
            "k_live_",
            "k_test_",
            "whsec_",
            "ghp_",
            "gho_",
            "ghu_",
            "ghs_",
            "ghr_",
            "github_pat_",
            "glpat-",
            "xox",
            "xapp-",
            "akia",
            "asia",
            "aiza",
            "ya29.",
            "gocspx-",
            "npm_",
            "pypi-",
            "hf_",
            "sg.",
            "_v1_",
            "shpat_",
            "gsk_",
            "xai-",
            "lin_api_",
            "sbp_",
            "dckr_pat_",
            "hvs.",
            "age-secret",
        ],
        pattern: r"(?x)
              sk-(?:ant|proj|svcacct|admin|or)-[\w-]{12,} | sk-[A-Za-z0-9]{20,} | [sr]k_(?:live|test)_\w{10,}
            | whsec_[\w+/=]{20,} | gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,} | glpat-[\w.-]{15,}[\w-]
            | (?:xox[abeprs]|xapp)-[\w-]{10,} | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{30,}
            | ya29\.[\w.-]{20,}[\w-] | GOCSPX-[\w-]{20,} | npm_[A-Za-z0-9]{30,} | pypi-[\w-]{40,}
            | hf_[A-Za-z0-9]{30,} | SG\.[\w-]{16,}\.[\w-]{16,} | do[opr]_v1_[a-f0-9]{40,}
            | shpat_[a-fA-F0-9]{32} | (?:gsk_|xai-|lin_api_|sbp_)[A-Za-z0-9]{32,} | dckr_pat_[\w-]{20,}
            | hvs\.[\w-]{24,} | AGE-SECRET-KEY-1[A-Z0-9]{40,}",
        secret: |text, found| {
            let token = found.get_match().range();
            let is_inside_a_word =
                text[token.clone()].starts_with("sk-") && ends_in_word(&text[..token.start]);
            (!is_inside_a_word).then_some(token)
        },
    },
    Rule {
        triggers: &["eyj"],
        pattern: r"eyJ[\w-]{8,}\.[\w-]{2,}\.[\w-]*",
        secret: |_, found| Some(found.get_match().range()),
    },
    Rule {
        triggers: &["hooks.slack.com", "/api/webhooks/"],
        pattern: r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})",
        secret: |_, found| Some(found.get(1)?.range()),
    },
    Rule {
        triggers: &["bearer", "authorization"],
        pattern: r#"(?i)(?:(authorization["']?[ ]*[:=,][ ]*["']?(?:bearer|basic|token))|bearer)[ ]+([\w.~+/-]{5,}[\w~+/-]=*)"#,
        secret: |text, found| {
            let (is_header, value) = (found.get(1).is_some(), found.get(2)?.range());
            assignment::is_credential(&text[value.clone()], is_header).then_some(value)
        },
    },
    Rule {
        triggers: &["://"],
        pattern: r#"://[^\s/:"'<>]*:([^\s/"'<>]+)@[\w\[]|://([\w-]{24,})@[\w\[]"#,
        secret: unless_placeholder,
    },
    Rule {
        triggers: &["curl "],
        pattern: r#"curl [^\n]{0,200}?(?:-u|--user)[ =]["']?[\w.@-]+:([^\s"']+)"#,
        secret: unless_placeholder,
    },
    Rule {
        triggers: assignment::TRIGGERS,
        pattern: assignment::ASSIGNED,
        secret: assignment::assigned_value,
    },
    Rule {
        triggers: assignment::TRIGGERS,
        pattern: assignment::STATED,
        secret: assignment::stated_value,
    },
];

fn unless_placeholder(text: &str, found: &Captures<'_>) -> Option<Range<usize>> {
    let value = found.get(1).or(found.get(2))?.range();
    (!assignment::is_placeholder(&text[value.clone()])).then_some(value)
}

/// False also after a colour code or an escape such as `\n`, which end in a letter.
fn ends_in_word(before: &str) -> bool {
    let is_colour_code = || {
        let code =
            before.strip_suffix('m')?.trim_end_matches(|c: char| c.is_ascii_digit() || c == ';');
        code.ends_with('[').then_some(())
    };
    let is_escape = matches!(before.as_bytes(), [.., b'\\', _] | [.., b'%', _, _]);
    before.ends_with(|c: char| c.is_ascii_alphabetic()) && !is_escape && is_colour_code().is_none()
}

/// Finds the triggers, and knows the rules of each as a bit set.
static TRIGGERS: LazyLock<(aho_corasick::AhoCorasick, Vec<u16>)> = LazyLock::new(|| {
    let numbered = RULES.iter().enumerate();
    let (words, rules): (Vec<&str>, _) =
        numbered.flat_map(|(n, rule)| rule.triggers.iter().map(move |word| (word, 1 << n))).unzip();
    let mut builder = aho_corasick::AhoCorasick::builder();
    builder.ascii_case_insensitive(true).kind(Some(aho_corasick::AhoCorasickKind::DFA));
    (builder.build(words).expect("the triggers are few"), rules)
});

/// Compiled on first use, since most runs never meet most rules.
fn compiled(rule: usize) -> &'static Regex {
    static COMPILED: [OnceLock<Regex>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];
    COMPILED[rule].get_or_init(|| ascii_regex(RULES[rule].pattern))
}

fn ascii_regex(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("the rules are valid")
}

pub fn redact(text: &str) -> Cow<'_, str> {
    let mut redacted = Cow::Borrowed(text);
    // A placeholder can complete what another rule looks for, so go on until nothing is found.
    for _ in 0..RULES.len() {
        let secrets = find_secrets(&redacted);
        if secrets.is_empty() {
            break;
        }
        redacted = Cow::Owned(replace(&redacted, secrets));
    }
    redacted
}

/// Redacts a JSON string that only its key may give away as a secret.
pub fn redact_member<'a>(key: &str, value: &'a str) -> Cow<'a, str> {
    if assignment::is_secret_member(key, value) { PLACEHOLDER.into() } else { redact(value) }
}

fn find_secrets(text: &str) -> Vec<Range<usize>> {
    let (finder, rules_of) = &*TRIGGERS;
    let triggered =
        finder.find_overlapping_iter(text).fold(0, |rules, hit| rules | rules_of[hit.pattern()]);
    let mut secrets = Vec::new();
    for (n, rule) in RULES.iter().enumerate().filter(|(n, _)| triggered & (1 << n) != 0) {
        secrets.extend(
            compiled(n)
                .captures_iter(text.as_bytes())
                .filter_map(|found| (rule.secret)(text, &found)),
        );
    }
    secrets
}

fn replace(text: &str, mut secrets: Vec<Range<usize>>) -> String {
    secrets.sort_unstable_by_key(|secret| secret.start);
    let (mut redacted, mut copied) = (String::with_capacity(text.len()), 0);
    for secret in secrets {
        if secret.start >= copied {
            redacted.push_str(&text[copied..secret.start]);
            redacted.push_str(PLACEHOLDER);
        }
        copied = copied.max(secret.end);
    }
    redacted + &text[copied..]
}

#[cfg(test)]
mod tests;
