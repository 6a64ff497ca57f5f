//! The ledger under kills, a full disk and a second writer; and chain replay.

use crate::support::{MINER, Sandbox, json_lines, random_patches, shared, text};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;
use std::time::{Duration, Instant};

fn with_ledger() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(0, "corpus generate --records 60 -o c.jsonl");
    sandbox.run(0, "epoch open --ledger L --corpus c.jsonl");
    sandbox
}

/// The hashes on whole lines of output, which are what was acknowledged.
fn acknowledged(output: &[u8]) -> Vec<String> {
    let lines = String::from_utf8_lossy(output).into_owned();
    let replies = lines.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    replies
        .filter_map(|reply| {
            Some(reply["entry_hash"].as_str().or(reply["head"].as_str())?.to_owned())
        })
        .collect()
}

fn assert_kept(sandbox: &Sandbox, hashes: &[String]) {
    sandbox.run(0, "epoch seal --ledger L");
    sandbox.run(0, "epoch export --ledger L -o export");
    let entries = json_lines(&sandbox.text("export"));
    let kept: std::collections::HashSet<&str> =
        entries.iter().map(|entry| text(&entry["hash"])).collect();
    assert!(!hashes.is_empty() && hashes.iter().all(|hash| kept.contains(&**hash)));
    assert_eq!(sandbox.json(0, "audit export --corpus c.jsonl")["entries"], entries.len());
}

#[test]
fn two_hundred_kills_lose_nothing_that_was_acknowledged() {
    let sandbox = with_ledger();
    let mut hashes = Vec::new();
    let mut killed = 0;
    let commands = [
        format!("epoch submit --ledger L --miner {MINER} patches --rebase --json"),
        "epoch seal --ledger L --json".to_owned(),
    ];
    // How long each takes when left alone, so that kills fall all through it on any machine.
    let mut spans = [Duration::ZERO; 2];
    for round in (0u32..).take_while(|&round| round < 4000) {
        let which = usize::from(round % 4 == 3);
        sandbox.write("patches", random_patches(round.into(), 130));
        let started = Instant::now();
        let mut child = sandbox
            .command(&commands[which])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        if !spans[which].is_zero() {
            std::thread::sleep(spans[which] * (round.wrapping_mul(0x9E37_79B9) >> 22) / 900);
            child.kill().unwrap();
        }
        let output = child.wait_with_output().unwrap();
        if output.status.code().is_some() {
            assert_ne!(output.status.code(), Some(2));
            spans[which] =
                if spans[which].is_zero() { started.elapsed() } else { spans[which] * 9 / 10 };
        }
        killed += usize::from(output.status.code().is_none());
        hashes.extend(acknowledged(&output.stdout));
        if which == 1 && sandbox.json(0, "epoch status --ledger L")["sealed"] == true {
            sandbox.run(0, "epoch open --ledger L --corpus c.jsonl");
        }
        if killed == 200 {
            return assert_kept(&sandbox, &hashes);
        }
    }
    panic!("only {killed} kills landed");
}

#[cfg(unix)]
#[test]
fn a_full_disk_is_named_and_loses_nothing() {
    let sandbox = with_ledger();
    sandbox.write("patches", random_patches(1, 3000));
    // A limit on file size fails writes as a full disk does.
    let script = format!(
        "trap '' XFSZ; ulimit -f 600; slotwise epoch submit --ledger L --miner {MINER} patches --rebase --json"
    );
    let output = sandbox.shell(&script);
    assert_eq!(output.status.code(), Some(2));
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("is the disk full?"),
        "{:?}",
        output.stderr
    );
    assert_kept(&sandbox, &acknowledged(&output.stdout));
}

#[test]
fn a_second_writer_waits_and_then_gets_a_clear_error() {
    let sandbox = with_ledger();
    sandbox.write("patches", random_patches(1, 3));
    let submit = format!("epoch submit --ledger L --miner {MINER} patches --rebase");
    let other = rusqlite::Connection::open(sandbox.path("L/ledger.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    sandbox.fails(&submit, &["another process is writing", "nothing was recorded"]);
    assert_eq!(sandbox.json(0, "epoch status --ledger L")["submissions"], 0);
    drop(other);
    assert_kept(
        &sandbox,
        &acknowledged(&sandbox.command(&format!("{submit} --json")).output().unwrap().stdout),
    );
}

#[test]
fn status_says_when_gains_have_dried_up_and_secrets_are_the_owners_alone() {
    let sandbox = with_ledger();
    sandbox.run(0, "mine --corpus c.jsonl --out run");
    sandbox.run(0, &format!("epoch submit --ledger L --miner {MINER} run/patches.hex"));
    assert_eq!(sandbox.json(0, "epoch status --ledger L --state-out live")["notice"], json!(null));
    assert_eq!(sandbox.read("live"), sandbox.read("run/state.bin"));
    sandbox.write("patches", random_patches(1, 60));
    sandbox.run(1, &format!("epoch submit --ledger L --miner {MINER} patches --rebase"));
    assert!(sandbox.run(0, "epoch status --ledger L").contains("dried up"));
    #[cfg(unix)]
    for file in sandbox.path("L").read_dir().unwrap() {
        assert_eq!(
            std::os::unix::fs::MetadataExt::mode(&file.unwrap().metadata().unwrap()) & 0o077,
            0
        );
    }
}

#[test]
fn every_chain_case_replays_as_the_vectors_say() {
    let (Some(folder), sandbox) = (shared("conformance/chain"), Sandbox::new()) else { return };
    let cases = json_lines(&std::fs::read_to_string(folder.join("cases.jsonl")).unwrap());
    assert!(!cases.is_empty());
    for case in cases {
        sandbox.copy(&folder.join(text(&case["logs"])), "logs");
        let from = text(&case["from"]);
        if from != "genesis" {
            sandbox.copy(&folder.join(from), from);
        }
        let found = sandbox.json(
            (case["ok"] == false).into(),
            &format!("chain replay --logs logs --state {from}"),
        );
        assert_eq!(
            [&found["ok"], &found["layout"], &found["epoch"]],
            [&case["ok"], &case["layout"], &case["epoch"]],
            "{found}"
        );
        assert!(case["ok"] == false || found["root"] == case["final_root"]);
    }
}

/// A node on loopback with one commitment in each tenth block, which refuses more than seven blocks.
fn stingy_node() -> String {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let word = |value: u64| format!("0x{value:064x}");
    let answer = move |request: Value| {
        let block =
            |key: &str| u64::from_str_radix(&text(&request["params"][0][key])[2..], 16).unwrap();
        if request["method"] == "eth_blockNumber" {
            return json!({"result": "0x64"});
        } else if request["method"] != "eth_getLogs" {
            return json!({"error": {"code": -32601, "message": "no such method"}});
        } else if block("toBlock") - block("fromBlock") >= 7 {
            return json!({"error": {"code": -32005, "message": "range too large"}});
        }
        let log = |n: u64| json!({"address": MINER, "blockNumber": n, "logIndex": 0, "data": word(n), "topics": [slotwise::layers::chain::topics()[0], word(n / 10)]});
        json!({"result": Vec::from_iter((block("fromBlock")..=block("toBlock")).filter(|n| n % 10 == 0).map(log))})
    };
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map(Result::unwrap).take(1000) {
            let mut reader = BufReader::new(&stream);
            let headers = Vec::from_iter(
                reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()),
            );
            let length = headers
                .iter()
                .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok())
                .unwrap();
            let reply = answer(serde_json::from_reader(reader.take(length)).unwrap()).to_string();
            write!(
                stream,
                "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{reply}",
                reply.len()
            )
            .unwrap();
        }
    });
    url
}

#[test]
fn pages_shrink_for_a_node_that_refuses_large_ranges() {
    let url = stingy_node();
    let fetched =
        slotwise::layers::chain::fetch(&slotwise::NodeOptions::new(&url), None, None, |_, _| ());
    assert_eq!(fetched.unwrap().logs.len(), 11);
    assert_eq!(
        Sandbox::new().json(0, &format!("chain replay --rpc {url} --to-block 95"))["last_epoch"],
        9
    );
}
