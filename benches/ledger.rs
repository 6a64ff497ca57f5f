//! Durable submissions beside bare SQLite commits, and how an audit scales.
#![allow(clippy::unwrap_used)]

mod support;

use slotwise_state::{Patch, State, Word};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use support::{Timings, slotwise};

const CLIENTS: usize = 32;
const EACH: usize = 25;

/// A new patch that applies to genesis and is scored, but gains nothing, so the root stays.
fn patch(root: slotwise_state::StateRoot, number: u32) -> String {
    let writes = [34, 42, 385, 393].map(|index| (index, Word::from_cells([number + 1; 8])));
    Patch::new(root, &writes).unwrap().to_hex()
}

fn main() {
    // Beside the build, since the temporary folder may be in memory, where a sync costs nothing.
    let (mut timings, scratch) =
        (Timings::new(), tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
    let (folder, root) = (scratch.path(), State::genesis().root());
    slotwise(folder, "corpus generate --records 214 -o corpus.jsonl");
    slotwise(folder, "epoch open --ledger served --corpus corpus.jsonl");
    let mut server = Command::new(env!("CARGO_BIN_EXE_slotwise"))
        .args("serve --ledger served --listen 127.0.0.1:0 --rate 0".split(' '))
        .current_dir(folder)
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let line = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let url = format!("{}/v1/cortex/submit", line.rsplit(' ').next().unwrap());
    let agent =
        |_| ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
    let (agents, next): (Vec<ureq::Agent>, _) =
        ((0..CLIENTS).map(agent).collect(), AtomicU32::new(0));
    let submit = |miner: usize, agent: &ureq::Agent| {
        let body = format!(r#"{{"patchBytesHex":"{}"}}"#, patch(root, next.fetch_add(1, Relaxed)));
        let mut reply =
            agent.post(&url).header("x-miner", format!("0x{miner:040x}")).send(body).unwrap();
        assert!(reply.body_mut().read_to_string().unwrap().contains("entryHash"));
    };
    let mut clients = || {
        std::thread::scope(|scope| {
            for (miner, agent) in agents.iter().enumerate() {
                scope.spawn(move || (0..EACH).for_each(|_| submit(miner, agent)));
            }
        });
    };
    let bare = rusqlite::Connection::open(folder.join("bare.db")).unwrap();
    bare.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE rows (wire TEXT)",
    )
    .unwrap();
    let mut insert = bare.prepare("INSERT INTO rows VALUES (?)").unwrap();
    let wire = patch(root, 0);
    let mut commits = || (0..CLIENTS * EACH).for_each(|_| _ = insert.execute([&wire]).unwrap());
    let rate = "times the rate (target: at least 1)";
    timings.compare(
        ("800 submissions, 32 clients", &mut clients),
        ("800 bare commits", &mut commits),
        |a, b| b / a,
        rate,
    );
    _ = (server.kill(), server.wait());

    for count in [10_000, 100_000] {
        std::fs::write(
            folder.join("patches"),
            String::from_iter((0..count).map(|n| patch(root, n) + "\n")),
        )
        .unwrap();
        slotwise(folder, &format!("epoch open --ledger {count} --corpus corpus.jsonl"));
        slotwise(folder, &format!("epoch submit --ledger {count} --miner 0x{:040x} patches", 1));
        slotwise(folder, &format!("epoch seal --ledger {count}"));
        slotwise(folder, &format!("epoch export --ledger {count} -o {count}.jsonl"));
    }
    timings.print();
    for (count, threads) in [(10_000, 2), (100_000, 2), (100_000, 1)] {
        let start = std::time::Instant::now();
        slotwise(folder, &format!("audit {count}.jsonl --corpus corpus.jsonl --threads {threads}"));
        println!("audit of {count} submissions on {threads} threads: {:.2?}", start.elapsed());
    }
}
