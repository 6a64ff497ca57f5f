//! Settings of every shape, through `connect` and `undo`. A script stands in for the server.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

use serde_json::{Value, json};
use slotwise_connect::{Client, Connection, Folders, Outcome, Report};
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

const CURSOR: &str = ".cursor/mcp.json";
const CODEX: &str = ".codex/config.toml";
const HOOKS: &str = ".claude/settings.json";
const SKILL: &str = ".claude/skills/slotwise/SKILL.md";
const FILES: [(Client, &str); 6] = [
    (Client::ClaudeCode, ".claude.json"),
    (Client::ClaudeCode, HOOKS),
    (Client::ClaudeDesktop, "config/Claude/claude_desktop_config.json"),
    (Client::Codex, CODEX),
    (Client::Cursor, CURSOR),
    (Client::VsCode, "config/Code/User/mcp.json"),
];
const JSON: [&str; 11] = [
    "",
    "\n",
    "{}",
    "// KEEP\n",
    "{\"a\":\"KEEP\",\"mcpServers\":{},\"servers\":{ },\"hooks\":{\"SessionStart\":[]}}",
    "\u{feff}{\r\n\t\"a\": \"KEEP é\"\r\n}\r\n",
    "{\n  /* KEEP */\n  \"a\": [1, 2,], // KEEP\n}",
    "{\n  \"mcpServers\": {\n    // KEEP\n  },\n  \"servers\": {/* KEEP */}\n}\n",
    "{\n    \"mcpServers\": {\n        \"x\": {\"url\": \"u\"} // KEEP\n    }\n}\n\n// KEEP",
    "{\"hooks\": {\"UserPromptSubmit\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"KEEP\"}]}]}}\n",
    "{\"big\": 123456789012345678901234567890, \"small\": 1.50e-7, \"a\": \"\\u00e9 KEEP\"}",
];
const TOML: [&str; 9] = [
    "",
    "# KEEP",
    "model = 'KEEP'   # KEEP",
    "\u{feff}# KEEP\r\nmodel = \"a\"\r\ntext = \"\"\"\r\nKEEP\r\n\"\"\"\r\n",
    "[mcp_servers]\n# KEEP\n",
    "[mcp_servers.x] # KEEP\ncommand = \"x\"\n\n# KEEP\n[tui]\nday = 2031-01-02\n# KEEP\n",
    "mcp_servers = { x = { command = \"KEEP\" } }\n",
    "mcp_servers.x.command = \"KEEP\"\nb = 1\nmcp_servers.x.args = []\n",
    "a = 'KEEP'\r\nb = '''one\ntwo'''\n",
];

/// Written once, since a file that another thread has open for writing cannot be run.
static SERVER: LazyLock<PathBuf> = LazyLock::new(|| {
    let result =
        json!({"structuredContent": {"id": "m", "results": [{"id": "m"}], "erased": ["m"]}});
    let script = format!(
        "#!/bin/sh\nn=0\nwhile read -r line; do case $line in *'\"id\"'*)\n\
        n=$((n + 1)); printf '{{\"id\":%s,\"result\":%s}}\\n' $n '{result}';; esac; done\n"
    );
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("stand-in-server");
    fs::write(&path, script).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path
});

struct Home(tempfile::TempDir);

impl Home {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn with(name: &str, text: impl AsRef<[u8]>) -> Self {
        let home = Self::new();
        home.write(name, text);
        home
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    fn of(&self, client: Client) -> Connection {
        let (home, config, data) = (self.path(""), self.path("config"), self.path("data"));
        Connection {
            client,
            folders: Folders { home, config, data, claude: None, codex: None },
            program: SERVER.clone(),
            store: self.path("data/it's a store.db"),
            scope: "default".into(),
            model: Some("none".into()),
            settings: None,
            dry_run: false,
        }
    }

    /// Every file and folder, apart from the data folder.
    fn tree(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let (mut open, mut tree) = (vec![self.path("")], BTreeMap::new());
        while let Some(path) = open.pop() {
            let inside = path.read_dir().into_iter().flatten().map(|it| it.unwrap().path());
            open.extend(inside.filter(|it| *it != self.path("data")));
            tree.insert(path.clone(), fs::read(path).ok());
        }
        tree
    }

    /// Checks that connecting fails with these words, and changes nothing.
    fn refuses(&self, connection: &Connection, words: &str) {
        let before = self.tree();
        let error = connection.connect().unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
        assert_eq!(self.tree(), before);
        let record = format!("data/slotwise/connected-{}.json", connection.client.name());
        assert!(!self.path(&record).exists());
    }
}

fn outcomes(report: slotwise_connect::Result<Report>) -> Vec<Outcome> {
    report.unwrap().files.iter().map(|file| file.outcome).collect()
}

fn shapes(name: &str) -> &'static [&'static str] {
    if name == CODEX { &TOML } else { &JSON }
}

#[test]
fn every_shape_of_file_comes_back_byte_for_byte() {
    for (client, name) in FILES {
        for text in shapes(name).iter().map(Some).chain([None]) {
            let home = text.map_or_else(Home::new, |text| Home::with(name, text));
            let (before, text) = (home.tree(), text.copied().unwrap_or_default());
            let mut connection = home.of(client);
            assert_eq!(outcomes(connection.connect())[0], Outcome::Added, "{text}");
            let (connected, new) = (home.tree(), home.read(name));
            assert!(new.contains("--agent"), "{new}");
            assert_eq!(new.matches("KEEP").count(), text.matches("KEEP").count(), "{new}");
            assert_eq!(new.starts_with('\u{feff}'), text.starts_with('\u{feff}'));
            // A string of several lines keeps its own line ends.
            assert_eq!(new.contains("one\ntwo"), text.contains("one\ntwo"), "{new:?}");
            if text.contains('\r') && !text.replace("\r\n", "").contains('\n') {
                assert_eq!(new.matches('\n').count(), new.matches("\r\n").count(), "{new:?}");
            }
            assert!(outcomes(connection.connect()).iter().all(|it| *it == Outcome::Unchanged));
            assert_eq!(home.tree(), connected);

            connection.scope = "ann".into();
            assert_eq!(outcomes(connection.connect())[0], Outcome::Updated);
            assert_eq!(home.read(name), new.replace("default", "ann"));
            // It is undone whichever store it was given.
            assert_eq!(outcomes(home.of(client).undo())[0], Outcome::Removed);
            assert_eq!(
                home.tree(),
                before,
                "{text:?} became {:?}",
                fs::read_to_string(home.path(name))
            );
            assert!(outcomes(connection.undo()).iter().all(|it| *it == Outcome::Absent));
        }
    }
}

#[test]
fn comments_stay_even_if_the_record_is_lost() {
    for (client, name) in FILES {
        for text in shapes(name) {
            let home = Home::with(name, text);
            home.of(client).connect().unwrap();
            fs::remove_dir_all(home.path("data")).unwrap();
            home.of(client).undo().unwrap();
            let left = home.read(name);
            assert!(!left.contains("--agent"), "{left}");
            assert_eq!(left.matches("KEEP").count(), text.matches("KEEP").count(), "{left}");
        }
    }
}

#[test]
fn what_changed_in_between_is_kept() {
    let old = "{\n  \"a\": 1, // one\n  \"b\": 2\n}";
    let home = Home::with(CURSOR, old);
    home.of(Client::Cursor).connect().unwrap();
    home.write(CURSOR, home.read(CURSOR).replace("1, // one", "7, // seven"));
    home.of(Client::Cursor).undo().unwrap();
    assert_eq!(home.read(CURSOR), old.replace("1, // one", "7, // seven"));

    let home = Home::new();
    home.of(Client::Codex).connect().unwrap();
    let edited = home.read(CODEX).replace("args", "enabled = false\nargs");
    home.write(CODEX, format!("a = 1\n# b = 2\n{edited}[tui]\nc = 3\n"));
    home.of(Client::Codex).undo().unwrap();
    assert_eq!(home.read(CODEX), "a = 1\n[tui]\nc = 3\n# b = 2\n");

    // The client writes its files anew, and the user adds a hook to our group.
    let home = Home::with(".claude.json", r#"{"mcpServers": {}}"#);
    home.of(Client::ClaudeCode).connect().unwrap();
    let (mut state, mut settings) = (home.json(".claude.json"), home.json(HOOKS));
    state["starts"] = json!(3);
    let own = json!({"type": "command", "command": "date"});
    settings["hooks"]["SessionStart"][0]["hooks"].as_array_mut().unwrap().push(own.clone());
    home.write(".claude.json", state.to_string());
    home.write(HOOKS, settings.to_string());
    home.of(Client::ClaudeCode).undo().unwrap();
    assert_eq!(home.json(".claude.json"), json!({"mcpServers": {}, "starts": 3}));
    assert_eq!(home.json(HOOKS), json!({"hooks": {"SessionStart": [{"hooks": [own]}]}}));
}

#[test]
fn an_update_keeps_what_the_user_added_to_the_server() {
    let home = Home::new();
    home.of(Client::Codex).connect().unwrap();
    let edited = home.read(CODEX).replace("\"]\n", "\"] # mine\nenabled = false\n");
    home.write(CODEX, &edited);
    Connection { scope: "ann".into(), ..home.of(Client::Codex) }.connect().unwrap();
    assert_eq!(home.read(CODEX), edited.replace("default", "ann"));
}

#[test]
fn what_someone_else_wrote_or_edited_is_never_overwritten() {
    for (client, name, text) in [
        (Client::Cursor, CURSOR, r#"{"mcpServers": {"slotwise": {"url": "u"}}}"#),
        (Client::Codex, CODEX, "[mcp_servers.slotwise]\ncommand = 'slotwise'\nargs = ['mcp']"),
    ] {
        let home = Home::with(name, text);
        home.refuses(&home.of(client), "someone else");
        assert_eq!(outcomes(home.of(client).undo()), [Outcome::Kept]);
        assert_eq!(home.read(name), text);
    }
    let home = Home::with(SKILL, "Mine.");
    let connection = home.of(Client::ClaudeCode);
    assert_eq!(outcomes(connection.connect()), [Outcome::Added, Outcome::Added, Outcome::Kept]);
    let edited = home.read(HOOKS).replace("default", "work");
    home.write(HOOKS, &edited);
    assert_eq!(outcomes(connection.connect()), [Outcome::Unchanged, Outcome::Kept, Outcome::Kept]);
    assert_eq!(outcomes(connection.undo()), [Outcome::Removed, Outcome::Kept, Outcome::Kept]);
    assert_eq!([home.read(HOOKS), home.read(SKILL)], [&edited, "Mine."]);
}

#[test]
fn a_link_stays_a_link_and_a_mode_stays() {
    let mode = |path: PathBuf| path.metadata().unwrap().permissions().mode() & 0o777;
    let home = Home::with("dotfiles/claude", "{}\n");
    let set_mode =
        |mode| fs::set_permissions(home.path("dotfiles/claude"), fs::Permissions::from_mode(mode));
    symlink("dotfiles/claude", home.path(".claude.json")).unwrap();
    let connection = home.of(Client::ClaudeCode);
    set_mode(0o444).unwrap();
    home.refuses(&connection, "read-only");
    set_mode(0o640).unwrap();
    connection.connect().unwrap();
    assert!(home.read("dotfiles/claude").contains("slotwise"));
    assert_eq!(mode(home.path("data/slotwise/connected-claude-code.json")), 0o600);
    connection.undo().unwrap();
    assert!(home.path(".claude.json").is_symlink());
    assert_eq!((&*home.read(".claude.json"), mode(home.path(".claude.json"))), ("{}\n", 0o640));
    fs::remove_file(home.path("dotfiles/claude")).unwrap();
    home.refuses(&connection, "a link to no file");
}

#[test]
fn a_file_that_cannot_be_read_stops_everything() {
    for (client, name, text, words) in [
        (Client::ClaudeCode, HOOKS, &b"{\n\"a\": 1 \"b\": 2}"[..], "line 2"),
        (Client::ClaudeCode, HOOKS, b"{\"hooks\": {\"SessionStart\": 1}}", "not a list"),
        (Client::Cursor, CURSOR, br#"{"cut": "\ud83d"}"#, "surrogate"),
        (Client::Cursor, CURSOR, b"[]", "not a JSON object"),
        (Client::Cursor, CURSOR, b"\xff\xfe{\0}\0", "not UTF-8"),
        (Client::Cursor, CURSOR, b"{\"mcpServers\": []}", "not an object"),
        (Client::Cursor, CURSOR, b"{\"mcpServers\": {}, \"mcpServers\": {}}", "twice"),
        (Client::Cursor, CURSOR, &[b'['; 100_000], "not JSON"),
        (Client::Cursor, ".cursor/mcp.json/a", b"", "not a file"),
        (Client::Codex, CODEX, b"a = 1\nb = \"", "line 2"),
        (Client::Codex, CODEX, b"mcp_servers = 1", "not a table"),
    ] {
        let home = Home::with(name, text);
        home.refuses(&home.of(client), words);
        assert!(!home.path("data").exists());
    }
}

#[test]
fn a_failure_midway_leaves_nothing_half_done() {
    let home = Home::with(".claude.json", "{ }");
    for (program, words) in [("/absent/slotwise", "did not start"), ("false", "no answer")] {
        home.refuses(&Connection { program: program.into(), ..home.of(Client::ClaudeCode) }, words);
    }
    home.refuses(&Connection { store: "${HOME}".into(), ..home.of(Client::Cursor) }, "variable");
    // The skill is written last, and its folder cannot be made.
    fs::create_dir(home.path(".claude")).unwrap();
    symlink("absent", home.path(".claude/skills")).unwrap();
    home.refuses(&home.of(Client::ClaudeCode), "SKILL.md");
}

#[test]
fn a_dry_run_writes_nothing_and_no_run_grants_anything_or_copies_a_key() {
    let home = Home::with(HOOKS, "{\n  \"env\": {\"KEY\": \"hunter2\"}\n}\n");
    let dry = Connection { dry_run: true, ..home.of(Client::ClaudeCode) };
    let before = home.tree();
    assert_eq!(outcomes(dry.connect()), [Outcome::Added; 3]);
    assert!(home.tree() == before && !home.path("data").exists());
    home.of(Client::ClaudeCode).connect().unwrap();
    assert_eq!(Vec::from_iter(home.json(HOOKS).as_object().unwrap().keys()), ["env", "hooks"]);
    assert!(!home.read(SKILL).contains("allowed-tools"));
    assert!(!home.read("data/slotwise/connected-claude-code.json").contains("hunter2"));
    let connected = home.tree();
    assert_eq!(outcomes(dry.undo()), [Outcome::Removed; 3]);
    assert_eq!(home.tree(), connected);
}
