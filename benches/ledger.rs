//! Durable submissions beside bare SQLite commits, how an audit scales, and an honest miner's wait
//! under a flood.
#![allow(clippy::unwrap_used)]

mod support;

use slotwise_ledger::{SigningKey, submission_message};
use slotwise_state::{Patch, State, Word};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};
use support::{Timings, slotwise};

const CLIENTS: usize = 32;
const EACH: usize = 25;

/// A new patch that applies to genesis and is scored, but gains nothing, so the root stays.
fn patch(root: slotwise_state::StateRoot, number: u32) -> String {
    let writes = [34, 42, 385, 393].map(|index| (index, Word::from_cells([number + 1; 8])));
    Patch::new(root, &writes).unwrap().to_hex()
}

fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into()
}

/// The server, and the URL that its routes are under.
fn serve(folder: &Path, flags: &str) -> (Child, String) {
    let mut server = Command::new(env!("CARGO_BIN_EXE_slotwise"))
        .args(format!("serve --listen 127.0.0.1:0 {flags}").split(' '))
        .current_dir(folder)
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let line = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    (server, format!("{}/v1/cortex", line.rsplit(' ').next().unwrap()))
}

/// An honest miner's median wait, alone and then while an allowed miner floods with signed junk and
/// 64 clients read the past epoch of this ledger. Its patches must all be accepted.
fn flood(folder: &Path, ledger: &str) -> [Duration; 2] {
    let [honest, flooder] = [1, 2].map(|byte| SigningKey::new([byte; 32]).unwrap());
    std::fs::write(folder.join("allowed"), format!("{}\n{}", honest.address(), flooder.address()))
        .unwrap();
    slotwise(folder, &format!("epoch open --ledger {ledger} --corpus corpus.jsonl"));
    let id = slotwise::Ledger::open(&folder.join(ledger)).unwrap().id().unwrap();
    let (mut server, base) =
        serve(folder, &format!("--ledger {ledger} --allow allowed --max-per-miner 500"));
    let submit = |agent: &ureq::Agent, key: &SigningKey, patch: &Patch| {
        let signature = key.sign(submission_message(id, 2, patch.hash()).as_bytes());
        let body = serde_json::json!({"patchBytesHex": patch.to_hex(), "signature": signature})
            .to_string();
        let request =
            agent.post(format!("{base}/submit")).header("x-miner", key.address().to_string());
        let started = Instant::now();
        let mut reply = request.send(body).unwrap();
        reply.body_mut().read_to_vec().unwrap();
        (reply.status(), started.elapsed())
    };
    let mut state = State::genesis();
    let client = agent();
    let is_over = AtomicBool::new(false);
    let mut median_wait = |relations: std::ops::Range<usize>| {
        let mut waits = Vec::from_iter(relations.map(|at| {
            std::thread::sleep(Duration::from_millis(25));
            let patch =
                Patch::new(state.root(), &[(at, Word::from_cells([0, 1, 0, 0, 0, 0, 0, 0]))])
                    .unwrap();
            let (status, wait) = submit(&client, &honest, &patch);
            assert!(status == 200 && state.apply(&patch).is_ok());
            wait
        }));
        waits.sort_unstable();
        waits[waits.len() / 2]
    };
    let quiet = median_wait(672..736);
    let busy = std::thread::scope(|scope| {
        let repeat = |request: &dyn Fn(&ureq::Agent, u32)| {
            let agent = agent();
            for turn in (0..).take_while(|_| !is_over.load(Relaxed)) {
                request(&agent, turn);
            }
        };
        let submit = &submit;
        let flooder = &flooder;
        let base = &base;
        scope.spawn(move || {
            repeat(&|agent, turn| {
                _ = submit(
                    agent,
                    flooder,
                    &Patch::from_hex(&patch(Default::default(), turn)).unwrap(),
                )
            })
        });
        for _ in 0..64 {
            scope.spawn(move || {
                repeat(&|agent, _| {
                    _ = agent
                        .get(format!("{base}/epoch/1"))
                        .call()
                        .unwrap()
                        .body_mut()
                        .read_to_vec()
                })
            });
        }
        let busy = median_wait(736..800);
        is_over.store(true, Relaxed);
        busy
    });
    _ = (server.kill(), server.wait());
    [quiet, busy]
}

fn main() {
    // Beside the build, since the temporary folder may be in memory, where a sync costs nothing.
    let mut timings = Timings::new();
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let folder = scratch.path();
    let root = State::genesis().root();
    slotwise(folder, "corpus generate --records 214 -o corpus.jsonl");
    slotwise(folder, "epoch open --ledger served --corpus corpus.jsonl");
    let (mut server, base) = serve(folder, "--ledger served --rate 0");
    let url = format!("{base}/submit");
    let (agents, next): (Vec<ureq::Agent>, _) =
        ((0..CLIENTS).map(|_| agent()).collect(), AtomicU32::new(0));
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
    let [quiet, busy] = flood(folder, "100000");
    let ratio = busy.div_duration_f64(quiet);
    println!(
        "an honest miner's median wait: {quiet:.2?} alone, {busy:.2?} under a flood, {ratio:.2} times as long (target: at most 3)"
    );
}
