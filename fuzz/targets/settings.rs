//! No file of a client's settings makes `connect` or its undoing panic.
#![no_main]

use slotwise_connect::{Client, Connection, Folders};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let scratch = tempfile::tempdir().expect("a scratch folder");
    let home = scratch.path();
    for name in ["config.toml", "settings.json", ".claude.json"] {
        std::fs::write(home.join(name), bytes).expect("room on the disk");
    }
    for client in [Client::Codex, Client::ClaudeCode] {
        let own = || Some(home.to_owned());
        let (config, data) = (home.join("config"), home.join("data"));
        let connection = Connection {
            client,
            folders: Folders { home: home.to_owned(), config, data, claude: own(), codex: own() },
            program: home.join("slotwise"),
            store: home.join("memory.db"),
            scope: "default".into(),
            model: None,
            settings: None,
            dry_run: true,
        };
        _ = connection.connect();
        _ = connection.undo();
    }
});
