//! A store in PostgreSQL: the whole suite again, and what only a database can do to it.

use crate::database::{self, SUITE, Schema};
use crate::{Scratch, attempt, call, each, files_hold, refusal, say};
use serde_json::json;
use slotwise_store::{Error, Scope, Store, StoreOptions};
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

/// Skips the test if there is no server.
macro_rules! scratch {
    () => {
        match database::is_there() {
            true => Scratch(tempfile::tempdir().unwrap(), Some(Schema::new())),
            false => return,
        }
    };
}

impl Scratch {
    fn schema(&self) -> &Schema {
        self.1.as_ref().unwrap()
    }

    /// With more parameters in its URL.
    fn scope_with(&self, more: &str, patience: Duration) -> Scope {
        let mut options = StoreOptions::default();
        options.patience = patience;
        Store::open(self.schema().url() + more, &options).unwrap().scope("ann").unwrap()
    }
}

const LONG: Duration = Duration::from_secs(30);

fn texts(scope: &Scope) -> Vec<serde_json::Value> {
    each(&call(scope, "list", json!({"limit": 1000})), "text")
}

#[test]
fn a_database_passes_the_suite() {
    if database::is_there() {
        let mut suite = Command::new(std::env::current_exe().unwrap());
        suite.args(["--skip", "postgres::"]).env(SUITE, "1");
        let output = suite.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    }
}

#[test]
fn many_make_one_store_at_once_and_lose_no_write() {
    let scratch = scratch!();
    let strict = "&options=-c%20default_transaction_isolation%3Dserializable";
    std::thread::scope(|threads| {
        for writer in 0..6 {
            let (scratch, more) = (&scratch, if writer % 2 == 0 { strict } else { "" });
            threads.spawn(move || {
                let _chose_the_model = scratch.open();
                let scope = scratch.scope_with(more, LONG);
                for n in 0..20 {
                    say(&scope, &format!("Note w{writer}n{n}."));
                    assert!(call(&scope, "recall", json!({"query": "note"}))["trace"].is_string());
                }
            });
        }
    });
    assert_eq!((texts(&scratch.scope()).len(), scratch.schema().count("notes")), (120, 120));
    assert!(scratch.open().verify().unwrap().ok);
}

#[test]
fn a_scope_moves_from_a_file_and_back_with_any_name_and_text() {
    let scratch = scratch!();
    let [first, last] = [Scratch::file(), Scratch::file()];
    let [first, middle, last] =
        [&first, &scratch, &last].map(|it| it.open().scope("Ünï'; \\ \"@x\" 🐝").unwrap());
    say(&first, "A NUL \0 and a 🐝.");
    call(&first, "forget", json!({"ids": say(&first, "Soon gone.")}));
    // More than one page of rows.
    let records =
        String::from_iter((0..1100).map(|n| format!("{{\"id\":\"{n}\",\"text\":\"r{n}\"}}\n")));
    call(&first, "import", json!({"text": records}));
    let export = |scope| call(scope, "export", json!({}))["text"].take();
    call(&middle, "import", json!({"text": export(&first)}));
    call(&last, "import", json!({"text": export(&middle)}));
    assert_eq!(export(&last), export(&first));
    assert_eq!(scratch.open().scopes().unwrap(), [first.name()]);
    assert!(scratch.open().verify().unwrap().changes > 1100);
}

#[test]
fn sessions_that_died_in_the_pool_fail_no_call_and_double_no_write() {
    let scratch = scratch!();
    let (scope, schema) = (scratch.scope(), scratch.schema());
    let kill = || {
        let query = format!("SELECT pg_terminate_backend(pid, 5000) FROM {}", schema.sessions());
        assert!(!schema.rows(&query).is_empty());
    };
    kill();
    say(&scope, "Tea at five.");
    kill();
    assert!(call(&scope, "recall", json!({"query": "tea"}))["trace"].is_string());
    let request = json!({"messages": [{"role": "user", "content": "When is tea?"}]});
    let receipt = scope.compile(&request.to_string(), 1000).unwrap().receipt;
    let notes = schema.count("notes");
    kill();
    scope.keep_receipt(&receipt, false).unwrap();
    assert_eq!((texts(&scope).len(), schema.count("notes")), (1, notes + 1));
}

/// Relays to the server. Once armed, it passes on a request with these bytes and hangs up on the
/// client. Gives the parameters that lead a store to it.
fn cutting_relay(mark: &'static [u8], is_armed: Arc<AtomicBool>) -> String {
    let config: tokio_postgres::Config = database::server().parse().unwrap();
    let tokio_postgres::config::Host::Tcp(host) = &config.get_hosts()[0] else { panic!("no TCP") };
    let address = (host.clone(), config.get_ports()[0]);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let (mut server, is_armed) = (TcpStream::connect(&address).unwrap(), is_armed.clone());
            let (mut from, mut to) = (server.try_clone().unwrap(), client.try_clone().unwrap());
            std::thread::spawn(move || std::io::copy(&mut from, &mut to));
            std::thread::spawn(move || {
                let mut bytes = [0; 1 << 16];
                while let Ok(count @ 1..) = client.read(&mut bytes) {
                    let has_mark = bytes[..count].windows(mark.len()).any(|there| there == mark);
                    let cuts = has_mark && is_armed.swap(false, SeqCst);
                    if cuts {
                        client.shutdown(Shutdown::Both).unwrap();
                    }
                    _ = server.write_all(&bytes[..count]);
                    if cuts {
                        std::thread::sleep(Duration::from_millis(500));
                    }
                }
                server.shutdown(Shutdown::Both)
            });
        }
    });
    format!("&host=127.0.0.1&port={port}")
}

#[test]
fn a_commit_that_is_not_confirmed_says_so_and_its_key_makes_the_retry_safe() {
    let scratch = scratch!();
    scratch.open();
    let is_armed = Arc::new(AtomicBool::new(false));
    let scope = scratch.scope_with(&cutting_relay(b"COMMIT\0", is_armed.clone()), LONG);
    say(&scope, "First.");
    is_armed.store(true, SeqCst);
    let turn = json!({"text": "Second.", "key": "k"});
    let error = attempt(&scope, "remember", turn.clone()).unwrap_err();
    assert!(matches!(error, Error::Uncertain(_)) && error.is_outage(), "{error}");
    assert_eq!(call(&scope, "remember", turn)["repeated"], true);
    assert_eq!(texts(&scope).len(), 2);
}

#[test]
fn a_write_that_the_server_refuses_leaves_nothing_in_the_view() {
    let scratch = scratch!();
    let scope = scratch.scope();
    say(&scope, "First.");
    scratch.schema().run("ALTER TABLE changes ADD CHECK (text != 'Second.')");
    let error = refusal(&scope, "remember", json!({"text": "Second."}));
    assert!(error.contains("check constraint"), "{error}");
    assert_eq!(texts(&scope), ["First."]);
}

#[test]
fn a_write_is_synced_whatever_the_default_and_a_trace_is_not() {
    let scratch = scratch!();
    scratch.open();
    scratch.schema().run(
        "CREATE TABLE seen (what name, setting text);
        CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$ BEGIN
            INSERT INTO seen VALUES (TG_TABLE_NAME, current_setting('synchronous_commit')); RETURN NULL; END $$;
        CREATE TRIGGER see AFTER INSERT ON changes EXECUTE FUNCTION see();
        CREATE TRIGGER see AFTER INSERT ON notes EXECUTE FUNCTION see()",
    );
    for default in ["off", "on"] {
        let scope = scratch.scope_with(&format!("&options=-csynchronous_commit%3D{default}"), LONG);
        call(&scope, "recall", json!({"query": "tea"}));
        say(&scope, default);
    }
    let rows = scratch.schema().rows("SELECT DISTINCT what || ' ' || setting FROM seen ORDER BY 1");
    let seen = Vec::<String>::from_iter(rows.iter().map(|row| row.get(0)));
    assert_eq!(seen, ["changes on", "notes off"]);
}

#[test]
fn an_export_beside_writers_that_forget_is_of_one_moment() {
    let scratch = scratch!();
    let (reader, writer) = (scratch.scope(), scratch.scope());
    std::thread::scope(|threads| {
        let writing = threads.spawn(|| {
            for n in 0..60 {
                call(&writer, "forget", json!({"ids": say(&writer, &format!("Note{n}."))}));
            }
        });
        while !writing.is_finished() {
            let text = call(&reader, "export", json!({}))["text"].take();
            let lines = Vec::from_iter(text.as_str().unwrap().lines());
            let header: serde_json::Value = serde_json::from_str(lines[0]).unwrap();
            assert_eq!(header["changes"], lines.len() - 1);
        }
    });
}

#[test]
fn a_held_lock_makes_a_writer_busy_and_no_reader() {
    let scratch = scratch!();
    say(&scratch.scope(), "Tea at five.");
    let scope = scratch.scope_with("", Duration::from_millis(200));
    scratch.schema().run("BEGIN; LOCK TABLE slotwise IN EXCLUSIVE MODE");
    assert!(matches!(attempt(&scope, "remember", json!({"text": "No."})), Err(Error::Busy)));
    assert!(call(&scope, "recall", json!({"query": "tea"}))["trace"].is_string());
    scratch.schema().run("COMMIT");
    say(&scope, "Yes.");
    assert_eq!(texts(&scope).len(), 2);
}

#[test]
fn a_server_that_says_nothing_is_given_up_on() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("postgres://ann@{}/m?connect_timeout=1", silent.local_addr().unwrap());
    let error = Store::open(url, &StoreOptions::default()).err().unwrap();
    assert!(matches!(error, Error::Unreachable(_)) && error.to_string().contains("no answer"));
}

#[test]
fn many_stores_and_threads_share_a_few_sessions_even_inside_a_runtime() {
    let scratch = scratch!();
    say(&scratch.scope(), "Tea at five.");
    let url = scratch.schema().url();
    let stores = Vec::from_iter((0..40).map(|_| Store::open(&url, &Default::default()).unwrap()));
    std::thread::scope(|threads| {
        for store in &stores {
            threads.spawn(|| {
                let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
                let read = async { texts(&store.scope("ann").unwrap()) };
                assert_eq!(runtime.block_on(read), ["Tea at five."]);
            });
        }
    });
    assert!(scratch.schema().count(&scratch.schema().sessions()) <= 10);
}

#[test]
fn a_role_that_may_only_read_can_recall_and_verify() {
    let scratch = scratch!();
    say(&scratch.scope(), "Tea at five.");
    for option in ["role%3Dpg_read_all_data", "default_transaction_read_only%3Don"] {
        let url = format!("{}&options=-c{option}", scratch.schema().url());
        let store = Store::open(url, &StoreOptions::default()).unwrap();
        let scope = store.scope("ann").unwrap();
        assert_eq!(
            each(&call(&scope, "recall", json!({"query": "tea"})), "text"),
            ["Tea at five."]
        );
        assert!(store.verify().unwrap().ok);
        let refused = attempt(&scope, "remember", json!({"text": "No."}));
        assert!(matches!(refused, Err(Error::ReadOnly(_))));
    }
}

#[test]
fn what_is_not_a_store_of_this_format_is_left_alone() {
    let scratch = scratch!();
    let schema = scratch.schema();
    let open = |create| {
        let mut options = StoreOptions::default();
        options.create = create;
        Store::open(schema.url(), &options).map(drop).map_err(|error| error.to_string())
    };
    assert!(open(false).unwrap_err().contains("there is no store at postgres"));
    schema.run(&format!("CREATE SCHEMA {}; CREATE TABLE notes (mine text)", schema.name));
    assert!(open(true).unwrap_err().contains("has tables and no store"));
    schema.run("DROP TABLE notes");
    open(true).unwrap();
    schema.run("UPDATE slotwise SET format = 99");
    assert!(open(true).unwrap_err().contains("newer Slotwise"));
}

#[test]
fn an_edit_is_found_and_a_damaged_text_can_be_forgotten() {
    let scratch = scratch!();
    let (store, schema) = (scratch.open(), scratch.schema());
    let [id, _] = ["Pay Bo 10.", "Keep bees."].map(|text| say(&scratch.scope(), text));
    call(&scratch.scope(), "recall", json!({"query": "bees"}));
    let of_changes = ["change", "seal", "hash", "salt", "text", "details", "bytes"];
    let others = [("heads", "hash"), ("notes", "note"), ("notes", "scope")];
    for (table, cell) in of_changes.map(|cell| ("changes", cell)).into_iter().chain(others) {
        schema.run(&format!("UPDATE {table} SET {cell} = 'x' || {cell}"));
        assert!(!store.verify().unwrap().ok, "{table}.{cell}");
        schema.run(&format!("UPDATE {table} SET {cell} = substr({cell}, 2)"));
        assert!(store.verify().unwrap().ok);
    }
    schema.run("UPDATE changes SET text = 'Pay Bo 90.' WHERE text = 'Pay Bo 10.'");
    assert!(refusal(&scratch.scope(), "list", json!({})).contains(id.as_str().unwrap()));
    assert_eq!(call(&scratch.scope(), "forget", json!({"ids": id}))["verified"], true);
    assert_eq!(texts(&scratch.scope()), ["Keep bees."]);
}

#[test]
fn an_erased_scope_keeps_the_head_and_no_statistics_hold_its_texts() {
    let scratch = scratch!();
    let (store, schema) = (scratch.open(), scratch.schema());
    let scope = store.scope("wilhelmina").unwrap();
    _ = ["Zeppelin one.", "Zeppelin two."].map(|text| say(&scope, text));
    call(&scope, "recall", json!({"query": "zeppelin"}));
    let head = store.verify().unwrap().head;
    schema.run("ANALYZE changes, heads, notes");
    assert!(store.erase_scope("wilhelmina").unwrap().verified);
    assert!(store.verify_since(head.as_deref()).unwrap().ok);
    assert!(!files_hold(&scratch, "zeppelin") && !files_hold(&scratch, "wilhelmina"));
    let sampled = "pg_stats WHERE schemaname = current_schema AND attname IN";
    assert_eq!(schema.count(&format!("{sampled} ('scope', 'text', 'details', 'bytes')")), 0);
    assert!(schema.count(&format!("{sampled} ('place')")) > 0);
}

#[test]
fn a_run_of_reembed_goes_on_where_it_stopped_and_a_forgotten_vector_goes() {
    let scratch = scratch!();
    let (store, scope, schema) = (scratch.open(), scratch.scope(), scratch.schema());
    let records =
        String::from_iter((0..600).map(|n| format!("{{\"id\":\"{n}\",\"text\":\"r{n}\"}}\n")));
    call(&scope, "import", json!({"text": records}));
    let id = say(&scope, "Tea at five.");
    schema.run("ALTER TABLE vectors ADD CONSTRAINT stop CHECK (place < 300)");
    assert!(store.reembed(Some("none"), &|_| ()).is_err());
    schema.run("ALTER TABLE vectors DROP CONSTRAINT stop");
    assert_eq!(store.reembed(Some("none"), &|_| ()).unwrap().embedded, 601 - 256);
    assert_eq!(store.reembed(Some("none"), &|_| ()).unwrap().embedded, 601);
    assert_eq!(call(&scope, "forget", json!({"ids": id}))["verified"], true);
    assert_eq!(schema.count("vectors"), 600);
    schema.run("UPDATE vectors SET vector = 'x' WHERE place = 599");
    assert!(!store.verify().unwrap().ok);
}

#[test]
fn a_scope_keeps_its_last_ten_thousand_traces() {
    let scratch = scratch!();
    let (scope, schema) = (scratch.scope(), scratch.schema());
    schema.run("INSERT INTO notes SELECT 'ann', 'trace', generate_series(1, 10000), '{}', '', ''");
    let found = call(&scope, "recall", json!({"query": "tea"}));
    assert!(found["trace"].as_str().unwrap().starts_with("t10001-"));
    assert_eq!((schema.count("notes"), schema.count("notes WHERE place = 1")), (10_000, 0));
}
