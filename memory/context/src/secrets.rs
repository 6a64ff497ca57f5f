//! Keys, tokens and passwords, which are replaced by a mark before a text is kept.

use regex::{Captures, Regex};
use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

const MARK: &str = "[secret]";
const QUOTES: [char; 4] = ['"', '\'', '`', '\\'];
/// So many are looked for again in later texts, where nothing else may give them away.
const MOST_KNOWN: usize = 32;

/// Known by their own form.
const FORMS: [&str; 12] = [
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?u:[\s\S]*?)(?:-----END [A-Z ]*-----|\z)",
    r"\b(?:sk|pk|rk)[-_](?:[A-Za-z]+[-_])*[A-Za-z0-9][A-Za-z0-9_-]{19,}",
    r"\b(?:gh[pousr]|github_pat|hf|npm|gsk|r8|sw|whsec|shpat|dop_v1|lin_api|ntn)_[A-Za-z0-9_]{20,}",
    r"\b(?:glpat|pypi|xai|pplx|tvly|nvapi|GOCSPX)-[A-Za-z0-9_-]{20,}",
    r"\bx(?:ox[abeprs]|app)-[A-Za-z0-9-]{10,}",
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"\bAIza[A-Za-z0-9_-]{30,}",
    r"\bya29\.[A-Za-z0-9._-]{20,}",
    r"\bSG\.[A-Za-z0-9_-]{16,}\.[A-Za-z0-9_-]{16,}",
    r"\beyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*",
    r"\b[0-9]{8,10}:AA[A-Za-z0-9_-]{30,}",
    r"hooks\.slack\.com/services/[A-Za-z0-9/]{20,}",
];
/// Known by what stands before them. Each has a group for that, and one for the value.
const SETTINGS: [&str; 8] = [
    r"(://[A-Za-z0-9._%+-]*:)((?u:[^\s/]+|[^\s/0-9][^\s@]*))@",
    r"(?i:(\bcookie: *))([A-Za-z0-9_.-]+=[!-~]{8,}(?: [A-Za-z0-9_.-]+=[!-~]+)*)",
    r"(?i:(\b(?:bearer|authorization: basic)) +)([A-Za-z0-9._~+/=-]{12,})",
    r"(\s(?:-u|--user) +[A-Za-z][A-Za-z0-9._@-]*:)((?u:\S+))",
    r"(\b(?:mysql|mysqldump|mariadb)\b[ -~]{0,60}? -p)([!-~]+)",
    r"(?im:(^[ \t]*pass(?:word|phrase):[ \t]*))([a-z]+(?: [a-z]+){2,7})(?m:\r?$)",
    r"(?i:(pass(?:word|phrase) from ))([!-~]{1,200} to [!-~]{1,200})",
    concat!(
        r"(?i:((?:pass(?:word|wd|wort|phrase)|[_.-](?:pass|pwd|pw|key)|\bpwd?|mot de passe|contrase(?u:ñ)a|(?u:密码)",
        r"|secret|token|credentials?|(?:api|access|account|private|licen[cs]e) ?key)",
        r#"(?:(?:_[a-z0-9]+){0,2}\\?["'`*]* *(?:=>|:=|=|:|(?u:：|是))[*]*|['"], ?|>|(?u:['’])s "#,
        r"|(?: (?:for|to|on|of|at)(?: [A-Za-z0-9.@-]+){1,6}?)? (?:is now|is|was|to|ist|est|es)[: ]| )\s{0,4}))",
        r#"(\\?"(?u:[^"\n]{1,200})"|'(?u:[^'\n]{1,200})'|`(?u:[^`\n]{1,200})`|[!-~]{1,512})"#,
    ),
];
/// A key with one of these before it opens nothing.
const OF_DATA: [&str; 8] =
    ["cache", "sort", "primary", "foreign", "partition", "row", "public", "idempotency"];
/// What people say of a password, and not as one.
const REMARKS: &str = "wrong incorrect invalid correct right long short weak strong secure safe expired required \
    needed missing empty blank set reset changed forgotten unknown optional hashed encrypted saved stored \
    string none null true false undefined different same fine good bad here there that this";

static PATTERN: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(&format!("(?-u){}|{}", FORMS.join("|"), SETTINGS.join("|"))).ok());

/// Whether what follows a name such as `password` is one, and no code, placeholder or remark.
fn is_value(name: &str, value: &str, is_last: bool) -> bool {
    let name = name.to_lowercase();
    let is_quoted = value.starts_with(QUOTES);
    let bare = value.trim_matches(QUOTES);
    let is_code = bare.starts_with(['$', '<', '{', '[', '%']) && !bare.contains(char::is_numeric)
        || (!is_quoted && bare.contains(['(', '[']) && !bare.contains(char::is_numeric))
        || bare.starts_with(MARK)
        || bare.starts_with("process.env");
    let has_digit = bare.contains(|c: char| c.is_ascii_digit());
    let is_odd = has_digit || bare.contains(['!', '@', '#', '$', '%', '&', '*']);
    let is_assigned =
        name.contains(['=', '：', '是', '>']) || (is_quoted && name.contains([':', ',']));
    let is_said = name.contains([':', '\'', '’'])
        || [" is", " now", " was", " ist", " est", " es"]
            .iter()
            .any(|verb| name.trim_end().ends_with(verb));
    let is_password = ["pass", "pw", "contrase", "密码"].iter().any(|word| name.contains(word));
    let is_remark = REMARKS.split_whitespace().any(|it| it.eq_ignore_ascii_case(bare))
        || (!is_odd
            && !is_assigned
            && ["ed", "ing", "ive", "able"].iter().any(|end| bare.ends_with(end)));
    if is_code || bare.len() < 4 || is_remark || (name.contains('\n') && !is_odd) {
        false
    } else if name.starts_with("://") || name.contains(" -") {
        true
    } else if is_password {
        is_odd || is_assigned || is_quoted || (is_said && is_last)
    } else if is_assigned || name.contains(':') {
        (has_digit && bare.len() >= 8) || (bare.len() >= 20 && !bare.contains(' '))
    } else {
        has_digit && bare.len() >= 12
    }
}

/// Where a match has its secret; or if it has none, where to search on.
fn secret_in(found: &Captures, text: &str) -> Result<Range<usize>, usize> {
    let mut groups = found.iter().skip(1).flatten();
    let Some((name, value)) = groups.next().zip(groups.next()) else {
        return Ok(found.get_match().range());
    };
    let before = &text[..name.start()];
    if name.as_str().starts_with(['_', '-', '.'])
        && OF_DATA.iter().any(|kind| before.ends_with(kind))
    {
        return Err(value.start());
    }
    let untagged = value.as_str().split("</").next().unwrap_or_default();
    let secret = untagged.trim_end_matches(['.', ',', ';', ')', '}', '?']);
    let end = value.start() + secret.len();
    let is_last = text[end..].chars().next().is_none_or(|next| ".,;\r\n".contains(next))
        || [" and ", " but ", " so ", " if "].iter().any(|word| text[end..].starts_with(word));
    if is_value(name.as_str(), secret, is_last) {
        Ok(value.start()..end)
    } else {
        Err(value.start())
    }
}

/// With a mark for each place where it is not a part of a longer word.
fn without_word(text: &str, word: &str) -> String {
    let (mut hidden, mut copied) = (String::new(), 0);
    for (at, _) in text.match_indices(word) {
        let is_inside = |c: char| c.is_ascii_alphanumeric();
        if !text[..at].ends_with(is_inside) && !text[at + word.len()..].starts_with(is_inside) {
            hidden.extend([&text[copied..at], MARK]);
            copied = at + word.len();
        }
    }
    hidden + &text[copied..]
}

/// The secrets that a conversation has shown so far.
#[derive(Debug, Clone, Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    fn hide_new<'a>(&mut self, text: &'a str) -> Cow<'a, str> {
        let Some(pattern) = &*PATTERN else { return MARK.into() };
        let (mut hidden, mut copied, mut from) = (String::new(), 0, 0);
        while let Some(found) = pattern.captures_at(text, from) {
            match secret_in(&found, text) {
                Ok(secret) => {
                    self.learn(text[secret.clone()].trim_matches(QUOTES));
                    hidden.extend([&text[copied..secret.start], MARK]);
                    (copied, from) = (secret.end, secret.end);
                }
                Err(next) => from = next,
            }
        }
        if copied == 0 { text.into() } else { (hidden + &text[copied..]).into() }
    }

    fn learn(&mut self, secret: &str) {
        let is_telling = (6..=200).contains(&secret.len()) && secret != "password";
        if is_telling && self.0.len() < MOST_KNOWN && !self.0.iter().any(|known| known == secret) {
            self.0.push(secret.to_owned());
        }
    }

    /// Notes the secrets of a text that is not kept.
    pub fn learn_from(&mut self, text: &str) {
        self.hide_new(text);
    }

    /// Marks each secret in a text, and gives whether there was any.
    pub fn hide(&mut self, text: &mut String) -> bool {
        let mut hidden = self.hide_new(text);
        for known in &self.0 {
            if hidden.contains(known) {
                hidden = without_word(&hidden, known).into();
            }
        }
        let changed = (hidden != **text).then(|| hidden.into_owned());
        changed.map(|hidden| *text = hidden).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hidden(text: &str) -> String {
        let mut text = text.to_owned();
        Secrets::default().hide(&mut text);
        text
    }

    #[test]
    fn a_secret_goes_and_the_words_around_it_stay() {
        let random = "Zx81".repeat(9);
        let keys = ["sk-proj-", "sk-ant-api03-", "ghp_", "xoxb-", "AIza", "glpat-"]
            .map(|start| format!("{start}{random}"));
        for key in keys.iter().chain([&format!("eyJ{random}.eyJ{random}.{random}")]) {
            assert_eq!(hidden(&format!("Use {key} here.")), "Use [secret] here.");
            assert_eq!(hidden(&format!("My token {key}")), "My token [secret]");
        }
        for (text, secret) in [
            ("DB_PASSWORD=tulip-field\nPORT=80", "tulip-field"),
            ("export SERVICE_KEY=a8f3k2m9x7", "a8f3k2m9x7"),
            (r#"{"client_secret": "q9w8e7r6t5", "a": 1}"#, r#""q9w8e7r6t5""#),
            ("Open postgres://bo:p@ss@db.example/app now", "p@ss"),
            ("Open postgres://bo:p/w0rd@db/app", "p/w0rd"),
            ("Cookie: sid=8f14e45fceea; theme=dark", "sid=8f14e45fceea; theme=dark"),
            ("My password is sunshine and I like it", "sunshine"),
            ("curl -u bo:letmein x", "letmein"),
            ("Authorization: Bearer abc123def456ghi789", "abc123def456ghi789"),
            ("My wifi password is marmalade.", "marmalade"),
            ("The password for the router is Tr0ub4dor, I think", "Tr0ub4dor"),
            ("I set my password to 'blue moon 7' today", "'blue moon 7'"),
            ("The password is:\nHeron42x", "Heron42x"),
            ("password:\tHawk7781z or so", "Hawk7781z"),
            ("SECRET_KEY_BASE=4f9a8b7c6d5e", "4f9a8b7c6d5e"),
            ("Password: purple horse battery staple", "purple horse battery staple"),
            ("My password's Otter#4410", "Otter#4410"),
            ("I changed my password from Elm!21 to Ash!32.", "Elm!21 to Ash!32"),
            ("define('DB_PASSWORD', 'Tern8812x');", "'Tern8812x'"),
            ("<password>Gh7kkP2xq</password>", "Gh7kkP2xq"),
            ("mysql -u root -pXk29vLq8 shop", "Xk29vLq8"),
            ("mysql --password hunter22 db", "hunter22"),
            ("Mein Passwort ist Sonne123.", "Sonne123"),
            ("我的密码是abc12345。", "abc12345"),
            (
                "-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----",
                "-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----",
            ),
        ] {
            assert_eq!(hidden(text), text.replace(secret, MARK));
        }
        assert_eq!(
            hidden("Password: tulip77. Is tulip77 weak?"),
            "Password: [secret]. Is [secret] weak?"
        );
    }

    #[test]
    fn talk_of_secrets_and_code_that_handles_them_stay() {
        for text in [
            "My password is wrong.",
            "The password is stored in the vault.",
            "I use a password manager.",
            "The spare key is under the pot, and the locker code is 58213.",
            "max_tokens=4096, token = lexer.next(), password = os.environ[\"DB\"]",
            "API_KEY=$KEY and password: <yours>",
            "The secret is patience.",
            "See https://example.org:8080/a and commit 4e79ebe1c2d3a4b5c6d7e8f90123456789abcdef",
            "I forgot my password: please help me.",
            "My password was compromised.",
            "cache_key = user_profile_v2; docker run -u 1000:1000 app",
            "sort_key=created_at",
        ] {
            assert_eq!(hidden(text), text);
        }
    }
}
