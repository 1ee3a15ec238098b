use proptest::prelude::*;

use super::{PLACEHOLDER, redact, redact_member};

/// Built at run time, so that no scanner takes this file for a leak.
fn filler(length: usize) -> String {
    "Zq7Kx2Vm9Tb4".chars().cycle().take(length).collect()
}

#[test]
fn vendor_tokens_are_redacted_wherever_they_stand() {
    let prefixes = [
        "sk-ant-api03-",
        "sk-proj-",
        "sk-",
        "sk_live_",
        "ghp_",
        "github_pat_",
        "glpat-",
        "xoxb-",
        "AIza",
        "npm_",
        "hf_",
    ];
    let mut tokens: Vec<_> =
        prefixes.iter().map(|prefix| format!("{prefix}{}", filler(36))).collect();
    tokens.push(format!("AKIA{}", filler(16).to_uppercase()));
    tokens.push(format!("eyJ{}.eyJ{}.{}", filler(12), filler(20), filler(30)));
    for token in tokens {
        for (before, after) in [
            ("", ""),
            ("use ", ", then"),
            ("\u{1b}[31m", "\u{1b}[0m"),
            ("a\\n", "\""),
            ("鍵は", "です"),
        ] {
            assert_eq!(
                redact(&format!("{before}{token}{after}")),
                format!("{before}{PLACEHOLDER}{after}")
            );
        }
    }
}

#[test]
fn named_secrets_lose_their_value_only() {
    let (random, chosen) = (filler(24), ["sword", "fish"].concat());
    let either = [
        "DB_PASSWORD=@@ make run",
        "password=@@",
        "export API_KEY=\"@@\"",
        "{\"password\": \"@@\", \"user\": \"kim\"}",
        "{\\\"password\\\": \\\"@@\\\"}",
        "db:\n  password: @@\n  port: 1",
        "password = '@@'",
        "Server=a;Pwd=@@;Database=b",
        "postgres://kim:@@@db.example/app",
        "redis://:@@@db.example",
        "curl -s -u kim:@@ example.org",
        "client_secret: \"@@\"",
    ];
    let only_random = [
        "Authorization: Bearer @@",
        "-H 'authorization: Basic @@'",
        "send Bearer @@.",
        "https://example.org/?access_token=@@&page=2",
        "https://@@@example.org/repo.git",
        "x-api-key: @@",
        "aws_secret_access_key = @@",
        "const apiKey = `@@`;",
        "login --token @@ now",
        "my password is @@.",
        "**API key:** @@",
        "token: token=@@",
    ];
    let cases = either.iter().flat_map(|text| [(text, &random), (text, &chosen)]);
    for (text, secret) in cases.chain(only_random.iter().map(|text| (text, &random))) {
        let redacted = redact(&text.replacen("@@", secret, 1)).into_owned();
        assert!(!redacted.contains(secret.as_str()), "{redacted}");
        if !text.starts_with("token: ") {
            assert_eq!(redacted, text.replacen("@@", PLACEHOLDER, 1));
        }
    }
}

#[test]
fn a_private_key_is_redacted_whole_cut_short_or_quoted() {
    let [begin, end] = ["BEGIN", "END"].map(|edge| format!("-----{edge} RSA PRIVATE KEY-----"));
    let line = filler(64);
    for key in [
        format!("{begin}\n{line}\n{line}\nAb==\n{end}"),
        format!("{begin}\\n{line}\\n{line}\\n{end}"),
        format!("{begin}\r\nProc-Type: 4,ENCRYPTED\r\n\r\n{line}\r\n{end}"),
        format!("{begin}\n     2→{line}\n     3→{line}\n     4→{end}"),
        format!("{begin}\n{line}\n{line}"),
        format!("{begin}\nAb==\n{end}"),
    ] {
        assert_eq!(redact(&format!("key {key}. Done")), format!("key {PLACEHOLDER}. Done"));
    }
}

#[test]
fn code_and_prose_about_secrets_survive() {
    for text in [
        "The password is stored in the keychain, and the token is refreshed hourly.",
        "Reset the password: click the link, then sign in.",
        "def login(user: str, password: str) -> Token:",
        "connect(user=user, password=password)",
        "connect(password=args.password, token=tok)",
        "password = getpass()",
        "token = base64.b64encode(raw)",
        "password = os.environ[\"DB_PASSWORD\"]",
        "let secret: Option<String> = None;",
        "if password == expected {",
        "print(\"Enter password: \" + hint + \"!\")",
        "PASSWORD=$DB_PASSWORD TOKEN=${{ secrets.TOKEN }} API_KEY=<your key>",
        "max_tokens=4096 token_count: 12",
        "id-token: write",
        "token: \"identifier\"",
        "Use a Bearer token with Bearer authentication. Authorization: Bearer $TOKEN",
        "postgres://user:${PASSWORD}@db and http://localhost:8080/@me",
        "PWD=/srv/app",
        "the task-abcdefghijklmnopqrstuvwxyz branch",
        "a file that starts with -----BEGIN PRIVATE KEY----- is PEM",
    ] {
        assert_eq!(redact(text), text);
    }
}

#[test]
fn a_json_key_gives_its_value_away() {
    assert_eq!(redact_member("dbPassword", "open sesame"), PLACEHOLDER);
    assert_eq!(redact_member("command", "open sesame"), "open sesame");
}

proptest! {
    #[test]
    fn redacting_twice_changes_nothing(
        text in r#"(password|TOKEN|Bearer |sk-|://|[=:@ "'\\\n$é“]|a1b2c3d4e5f6|word| is ){0,14}"#
    ) {
        let once = redact(&text);
        prop_assert_eq!(redact(&once), &*once);
    }
}
