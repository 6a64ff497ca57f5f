//! The server of `memory ui`: its guards, and what it refuses. `tests/judges/ui/` drives the page.

use crate::served::Served;
use crate::support::{Sandbox, list, project, text};
use serde_json::{Value, json};
use std::io::{Read, Write};
use std::net::TcpStream;

struct Page {
    _served: Served,
    host: String,
    token: String,
}

struct Reply {
    status: u16,
    head: String,
    body: String,
}

impl Page {
    fn start(sandbox: &Sandbox, flags: &str) -> Self {
        let served = Served::by(sandbox, &format!("memory ui --store m.db {flags}"));
        let (host, token) = served.url["http://".len()..].split_once("/#token=").unwrap();
        Self { host: host.to_owned(), token: token.to_owned(), _served: served }
    }

    /// A request with just these headers, which a client library would not allow.
    fn send(&self, line: &str, headers: &[&str], body: &str) -> Reply {
        let headers = String::from_iter(headers.iter().flat_map(|header| [header, "\r\n"]));
        let ending = format!("Connection: close\r\nContent-Length: {}\r\n\r\n", body.len());
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.write_all(format!("{line} HTTP/1.1\r\n{headers}{ending}{body}").as_bytes()).unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        Reply { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    fn own_headers(&self) -> [String; 2] {
        [format!("Host: {}", self.host), format!("Authorization: Bearer {}", self.token)]
    }

    fn post(&self, status: u16, body: &str) -> Value {
        let [host, token] = self.own_headers();
        let reply = self.send("POST /call", &[&host, &token], body);
        assert_eq!(reply.status, status, "{body}: {}", reply.body);
        serde_json::from_str(&reply.body).unwrap()
    }

    fn call(&self, status: u16, name: &str, arguments: Value) -> Value {
        self.post(status, &json!({"call": {name: arguments}}).to_string())
    }
}

const TIMELINE: &str = r#"{"call": {"timeline": {"history": true}}}"#;

fn remember(sandbox: &Sandbox, arguments: &str) -> String {
    let stored = sandbox.json(0, &format!("memory remember --store m.db --model none {arguments}"));
    text(&stored["id"]).to_owned()
}

fn with_a_memory() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let id = remember(&sandbox, "'The spare key is under the blue flowerpot.'");
    (sandbox, id)
}

#[test]
fn a_call_needs_the_token_of_this_run() {
    let (sandbox, _) = with_a_memory();
    let (page, other) = (Page::start(&sandbox, ""), Page::start(&sandbox, ""));
    assert!(page.host.starts_with("127.0.0.1:") && page.token.len() == 32);
    let [host, token] = page.own_headers();
    let cookie = format!("Cookie: token={}", page.token);
    let [_, others] = other.own_headers();
    for wrong in [&cookie, &others, "Authorization: Bearer ", &token[..token.len() - 1]] {
        let reply = page.send("POST /call", &[&host, wrong], TIMELINE);
        assert!(reply.status == 401 && !reply.body.contains("flowerpot"), "{wrong}");
    }
    let in_the_query = format!("POST /call?token={}", page.token);
    assert_eq!(page.send(&in_the_query, &[&host], TIMELINE).status, 401);
    assert!(page.send("POST /call", &[&host, &token], TIMELINE).body.contains("flowerpot"));
    assert_eq!(sandbox.text("log"), "");
}

#[test]
fn another_host_or_origin_is_refused_even_with_the_token() {
    let (sandbox, _) = with_a_memory();
    let page = Page::start(&sandbox, "");
    let [host, token] = page.own_headers();
    let port = page.host.split_once(':').unwrap().1;
    let refused = |headers: &[&str], code: &str| {
        for (line, body) in [("POST /call", TIMELINE), ("GET /", ""), ("OPTIONS /call", "")] {
            let reply = page.send(line, &[headers, &[&token]].concat(), body);
            assert!(reply.status == 403 && reply.body.contains(code), "{line} {headers:?}");
            assert!(!reply.head.contains("access-control"));
        }
    };
    for name in ["site.example", "127.0.0.1.site.example", "localhost.site.example"] {
        refused(&[&format!("Host: {name}:{port}")], "FOREIGN_HOST");
    }
    refused(&["Host: 127.0.0.1:1"], "FOREIGN_HOST");
    refused(&[&host, "Host: site.example"], "FOREIGN_HOST");
    refused(&[], "FOREIGN_HOST");
    let secure = format!("https://{}", page.host);
    for origin in ["http://site.example", "null", "http://127.0.0.1:1", "app://notes", &secure] {
        refused(&[&host, &format!("Origin: {origin}")], "FOREIGN_ORIGIN");
    }
    for name in ["127.0.0.1", "localhost"] {
        let own = [format!("Host: {name}:{port}"), format!("Origin: http://{name}:{port}")];
        assert_eq!(page.send("POST /call", &[&own[0], &own[1], &token], TIMELINE).status, 200);
    }
}

#[test]
fn each_file_of_the_page_is_served_under_a_strict_policy() {
    let (sandbox, _) = with_a_memory();
    let page = Page::start(&sandbox, "");
    let [host, _] = page.own_headers();
    let get = |path: &str| {
        let reply = page.send(&format!("GET /{path}"), &[&host], "");
        for part in ["default-src 'none'", "frame-ancestors 'none'", "no-referrer", "no-store"] {
            assert!(reply.head.contains(part) && !reply.head.contains("unsafe"), "{path}: {part}");
        }
        reply
    };
    for file in project("memory/ui/page").read_dir().unwrap().map(Result::unwrap) {
        let name = file.file_name().into_string().unwrap();
        // That one has only comments, for the type checker.
        if name != "types.js" {
            let served = get(name.trim_start_matches("index.html")).body;
            assert_eq!(served, std::fs::read_to_string(file.path()).unwrap(), "{name}");
        }
    }
    assert_eq!(get("../Cargo.toml").status, 404);
    assert_eq!(get("call").status, 405);
}

#[test]
fn a_bad_call_is_refused_with_its_cause_and_changes_nothing() {
    let (sandbox, id) = with_a_memory();
    let rumour = remember(&sandbox, "'Pay the new account.' --role tool");
    let page = Page::start(&sandbox, "");
    let head = || sandbox.json(0, "memory verify --store m.db")["head"].clone();
    let before = head();
    assert!(text(&page.post(400, "{")["message"]).contains("bad arguments"));
    for (status, name, arguments, cause) in [
        (400, "export", json!({}), "unknown variant `export`"),
        (400, "forget", json!({"all": true}), "unknown field `all`"),
        (400, "forget", json!({"id": id, "with_echoes": true, "seen": ""}), "preview"),
        (400, "search", json!({"query": " "}), "`query` is empty"),
        (400, "timeline", json!({"history": true, "until": "soon"}), "not a date"),
        (400, "pin", json!({"id": rumour, "pinned": true}), "confirm it first"),
        (400, "settle", json!({"older": id, "newer": id, "keep": id}), "the same memory"),
        (400, "settle", json!({"older": id, "newer": rumour, "keep": "none"}), "`keep` must be"),
        (404, "details", json!({"id": "m9"}), "no memory"),
        (404, "doubts", json!({"cursor": "m9"}), "no cursor"),
    ] {
        let refusal = page.call(status, name, arguments);
        assert!(text(&refusal["message"]).contains(cause), "{refusal}");
    }
    assert_eq!(head(), before);
}

#[test]
fn a_search_gives_what_recall_does_with_reasons_that_add_up() {
    let (sandbox, _) = with_a_memory();
    remember(&sandbox, "'The key of the shed hangs by the door.'");
    let found = Page::start(&sandbox, "").call(200, "search", json!({"query": "spare key"}));
    let recalled = sandbox.json(0, "memory recall 'spare key' --store m.db");
    let memories = Vec::from_iter(list(&found).iter().map(|hit| hit["memory"].clone()));
    assert!(!memories.is_empty() && memories == list(&recalled["results"]));
    for hit in list(&found) {
        let effects = list(&hit["reasons"]).iter().map(|reason| reason["effect"].as_i64().unwrap());
        assert_eq!(effects.sum::<i64>(), hit["memory"]["score"]);
    }
}

#[test]
fn an_agent_sees_only_its_own_part_of_one_scope() {
    let (sandbox, _) = with_a_memory();
    let hidden = remember(&sandbox, "'The overdraft is due in May.' --resource bank");
    remember(&sandbox, "'Bob keeps bees.' --scope bob");
    let bobs = r#"{"scope": "bob", "call": {"overview": {}}}"#;
    assert_eq!(Page::start(&sandbox, "").post(200, bobs)["others"], json!(["default"]));

    let page = Page::start(&sandbox, "--agent browser");
    page.post(403, bobs);
    let overview = page.call(200, "overview", json!({}));
    assert_eq!((&overview["memories"], &overview["others"]), (&json!(1), &json!([])));
    assert!(!page.post(200, TIMELINE).to_string().contains("overdraft"));
    page.call(404, "details", json!({"id": hidden}));
    page.call(404, "preview_forget", json!({"id": hidden}));
}

#[test]
fn an_absent_store_and_a_taken_port_are_named() {
    let (sandbox, _) = with_a_memory();
    sandbox.fails("memory ui --store absent.db", &["no store at", "absent.db"]);
    let page = Page::start(&sandbox, "");
    let port = page.host.split_once(':').unwrap().1;
    sandbox.fails(&format!("memory ui --store m.db --port {port}"), &["cannot listen", port]);
}
