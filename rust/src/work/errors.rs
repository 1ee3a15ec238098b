//! Picks the lines of a command's output that state an error.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use regex::bytes::Regex;

use crate::redact::{ascii_regex, redact};
use crate::text::{first_chars, without_colour_codes};

const MAX_LINES: usize = 5;
const MAX_LINE_CHARS: usize = 200;

/// The forms in which compilers, test runners and shells report an error. They count whatever the
/// exit code, which a pipe into `tail` hides.
static REPORT: LazyLock<Regex> = LazyLock::new(|| {
    ascii_regex(
        r"(?x)
          ^(?: [Ee]rror | ERROR | [Ff]atal | FATAL | panic ) (?: \[\w+\] )? :\ .* [^,;{(]$
        | ^[\w.$]+ (?: Error | Exception ) (?: \ \[\w+\] )? :\ .* [^,;{(]$
        | ^\S+ :\d+ (?: : | \ - ) \ (?: fatal\ )? error\b
        | \berror\ [A-Z]{2,}\d+:
        | ^\s* (?: ---\ )? FAIL (?: ED )? [:\s]
        | ^npm\ (?: ERR! | error ) \ \S
        | ^thread\ '.*\ panicked\ at
        | ^[\w./-]+:\ .* (?: command\ not\ found | No\ such\ file\ or\ directory | Permission\ denied )",
    )
});

/// The words of an error. They count only where the command failed.
static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    ascii_regex(
        r"(?x) (?: Error | Exception ) \b
        | \bE (?: CONN[A-Z]+ | NOENT | ACCES | PERM | ADDRINUSE | TIMEDOUT | NOTFOUND ) \b
        | (?i: \b (?: error | fatal | failed | panicked | denied | refused | rejected | invalid
            | unknown | unexpected | undefined | cannot | can't | couldn't | could\ not | unable\ to
            | not\ found | no\ such | timed\ out | segmentation\ fault ) \b )",
    )
});

/// Source code and the like, which a failed command quotes: frames, diffs, numbered lines, the
/// echo of a script and tests that pass.
static QUOTATION: LazyLock<Regex> = LazyLock::new(|| {
    ascii_regex(
        r"(?x) ^\s* (?: >\s* )? [\d\s]* (?: \| | │ )
        | ^\s* (?: [$>+] | ✓ | ✔ | // | /// | \# ) \s
        | ^ (?: \S+ [:-] )? \d+ [:-] \ ? (?: \t | \ \  )
        | [;{]$",
    )
});

/// A quick look at a successful command's output, decoded or not, that rules most of it out.
pub fn may_state_an_error(output: &[u8]) -> bool {
    first_hint(output).is_some()
}

/// The lines that may state an error, found without a look at each of the others.
fn hinted_lines(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let hint = first_hint(rest.as_bytes())?;
        let start = rest[..hint].rfind('\n').map_or(0, |newline| newline + 1);
        let line;
        (line, rest) = rest[start..].split_once('\n').unwrap_or((&rest[start..], ""));
        Some(line.trim_end())
    })
}

fn first_hint(output: &[u8]) -> Option<usize> {
    static HINTS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let hints = [
            "rror",
            "ERR",
            "atal",
            "FATAL",
            "panic",
            "Exception",
            "FAIL",
            "not found",
            "No such",
            "denied",
        ];
        // Leftmost matching is what lets the search use vector instructions.
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(hints);
        finder.expect("the hints are few")
    });
    HINTS.find(output).map(|hint| hint.start())
}

/// The first few error lines, each once, redacted and then cut. Formal reports come first.
pub fn error_lines(output: &str, has_failed: bool) -> String {
    let output = without_colour_codes(output, "");
    let reports = hinted_lines(&output).filter(|line| REPORT.is_match(line.as_bytes()));
    let complaints =
        output.lines().map(str::trim_end).take_while(|_| has_failed).filter(|line| {
            COMPLAINT.is_match(line.as_bytes()) && !QUOTATION.is_match(line.as_bytes())
        });
    let mut kept: Vec<String> = Vec::new();
    for line in reports.chain(complaints) {
        let line = first_chars(&redact(&line.trim().replace('\0', " ")), MAX_LINE_CHARS).to_owned();
        if !kept.contains(&line) {
            kept.push(line);
        }
        if kept.len() == MAX_LINES {
            break;
        }
    }
    kept.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_counts_whatever_the_exit_code() {
        for line in [
            "error[E0432]: unresolved import `pool`",
            "fatal: tag 'v3' already exists",
            "ModuleNotFoundError: No module named 'coupons'",
            "src/cart.ts(4,9): error TS7006: Parameter 'p' implicitly has an 'any' type.",
            "cart.c:4:9: error: expected ';' before '}' token",
            "FAILED tests/test_cart.py::test_total",
            "bash: helm: command not found",
        ] {
            assert_eq!(error_lines(&format!("building\n{line}\ndone"), false), line);
        }
    }

    #[test]
    fn code_and_prose_about_errors_do_not() {
        let output = "  error: string;\nerror: null,\ncart.py:4:    raise ValueError(x)\n0 failed";
        assert_eq!(error_lines(output, false), "");
    }

    #[test]
    fn a_failed_command_may_complain_in_any_words() {
        let output = "connecting\n  connect ECONNREFUSED 127.0.0.1:5432\nbye";
        assert_eq!(error_lines(output, true), "connect ECONNREFUSED 127.0.0.1:5432");
    }

    #[test]
    fn lines_are_few_short_and_without_colour() {
        let line = |n| format!("\u{1b}[31merror\u{1b}[0m: {n} {}\n", "é".repeat(500));
        let kept = error_lines(&(0..9).flat_map(|n| [line(n), line(n)]).collect::<String>(), true);
        assert_eq!(kept.lines().map(|line| line.chars().count()).collect::<Vec<_>>(), [200; 5]);
        assert!(kept.lines().last().unwrap().starts_with("error: 4 é"));
    }
}
