//! People who changed jobs and have hobbies, and ledgers about them.

use crate::support::{Sandbox, json_lines, list, text};
use serde_json::{Value, json};
use slotwise::{Patch, State, kit};
use slotwise_merkle::keccak;
use std::ops::{Deref, Range};

const PEOPLE: usize = 300;
/// Each has two probes. Those of the first 60 are visible.
pub(super) const SEEN: Range<usize> = 0..60;
pub(super) const FRESH: [Range<usize>; 4] = [60..120, 120..180, 180..240, 240..300];

pub(super) fn name(person: usize) -> String {
    let syllable = |at: usize| ["ba", "do", "ki", "lu", "mo", "na", "ri"][at % 7];
    format!("{}{}{}k", syllable(person), syllable(person / 7), syllable(person / 49))
}

fn hobby(person: usize, which: usize) -> &'static str {
    ["paint", "swim", "fish", "knit", "skate"][(person + which) % 5]
}

fn memories_of(person: usize) -> Vec<Value> {
    let (name, scope) = (name(person), format!("town-{}", person % 10));
    let job = |epoch: usize| {
        let firm = ["bakery", "library", "harbour", "school", "mill", "clinic", "garage"];
        // With a tail, the newer job restates less of the older.
        let tail = ["", " near home"][person / 10 % 2];
        let text = format!("{name} works for the {}{tail}.", firm[(person + 3 * epoch) % 7]);
        json!({"id": format!("job-{person}-{epoch}"), "scope": scope, "epoch": epoch, "text": text})
    };
    let pastime = |which: usize| {
        let spot = ["river", "bridge", "castle", "market", "forest", "tower"][person / 10 % 6];
        let day = ["Monday", "Tuesday", "Friday", "Saturday", "Sunday"][(person / 60 + which) % 5];
        let tail =
            ["", " alone", " with Jo"][usize::from(keccak(&[person as u8, which as u8])[0]) % 3];
        let text =
            format!("By the {spot} I {} each {day}, at {person}{tail}.", hobby(person, which));
        json!({"id": format!("hobby-{person}-{which}"), "scope": scope, "epoch": 1, "speaker": name, "text": text})
    };
    [job(1), job(2)].into_iter().chain((0..3).map(pastime)).collect()
}

/// Where a person works, given the epochs of the right and the wrong answer.
pub(super) fn job_probe(person: usize, [right, wrong]: [usize; 2]) -> Value {
    json!({
        "id": format!("job-{person}"), "scope": format!("town-{}", person % 10), "family": "temporal",
        "query": format!("Where does {} work?", name(person)),
        "relevant": [format!("job-{person}-{right}")], "forbidden": [format!("job-{person}-{wrong}")],
    })
}

/// Every third has three memories that fit it equally well, so that noise can gain.
fn hobby_probe(person: usize) -> Value {
    let (which, verb) = match person % 3 {
        0 => (person / 3 % 3, "spend each week"),
        _ => (0, hobby(person, 0)),
    };
    json!({
        "id": format!("hobby-{person}"), "scope": format!("town-{}", person % 10),
        "query": format!("Where does {} {verb}?", name(person)),
        "relevant": [format!("hobby-{person}-{which}")],
    })
}

pub(super) fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

pub(super) fn memories() -> String {
    lines((0..PEOPLE).flat_map(memories_of))
}

pub(super) fn probes(people: Range<usize>) -> String {
    lines(people.flat_map(|person| [job_probe(person, [2, 1]), hobby_probe(person)]))
}

pub(super) fn address(miner: u8) -> String {
    format!("0x{miner:040x}")
}

pub(super) fn weights(state: &State, new: &[(&str, i64)]) -> Patch {
    let new = Vec::from_iter(new.iter().map(|&(name, weight)| (name.to_owned(), weight)));
    kit::weights(state, &new).unwrap()
}

/// The real gain: what a newer memory restates ranks lower.
pub(super) fn honest(state: &State) -> Patch {
    weights(state, &[("restated", -900)])
}

/// A smaller one, which is too slight for the jobs with a tail.
pub(super) fn lesser(state: &State) -> Patch {
    weights(state, &[("restated", -400)])
}

/// A sandbox with `memories`, `visible`, and a ledger `L` once it is opened.
pub(super) struct World(Sandbox);

impl Deref for World {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl World {
    pub(super) fn new() -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("memories", memories());
        sandbox.write("visible", probes(SEEN));
        Self(sandbox)
    }

    /// With its first epoch open.
    pub(super) fn opened() -> Self {
        let world = Self::new();
        world.open(0, "");
        world
    }

    /// The same under `recall-v2`, for a test whose patches are measured against that starter.
    pub(super) fn opened_under_v2() -> Self {
        let world = Self::new();
        world.open(0, "--rules recall-v2");
        world
    }

    /// Opens an epoch on one set of fresh probes, with a secret that follows from its number.
    pub(super) fn open(&self, set: usize, flags: &str) -> Value {
        self.write("hidden", probes(FRESH[set].clone()));
        self.write("secret", [set as u8 + 1; 32]);
        self.open_on(&format!("--probes hidden --secret-file secret {flags}"))
    }

    pub(super) fn open_on(&self, flags: &str) -> Value {
        let data = "--corpus memories --visible-probes visible";
        self.json(0, &format!("epoch open --ledger L {data} {flags}"))
    }

    pub(super) fn live(&self) -> State {
        self.run(0, "epoch status --ledger L --state-out live");
        slotwise::read_state(self.path("live")).unwrap()
    }

    /// The codes of a miner's patches, each aimed at its candidate. An accepted one has none.
    pub(super) fn send(&self, miner: u8, patches: &[Patch]) -> Vec<Value> {
        self.write("sent", String::from_iter(patches.iter().map(|patch| patch.to_hex() + "\n")));
        let arguments = format!("epoch submit --ledger L --miner {} sent --rebase", address(miner));
        let output = self.command(&format!("{arguments} --json")).output().unwrap();
        assert!(matches!(output.status.code(), Some(0 | 1)), "{output:?}");
        let verdicts = json_lines(&String::from_utf8(output.stdout).unwrap());
        verdicts.into_iter().map(|mut verdict| verdict["code"].take()).collect()
    }

    pub(super) fn enter(&self, miner: u8, patch: Patch) {
        assert_eq!(self.send(miner, &[patch]), [Value::Null]);
    }

    /// The contest's results, which must pass an audit.
    pub(super) fn seal(&self) -> Value {
        let results = self.json(0, "epoch seal --ledger L")["contest"].take();
        self.run(0, "audit --ledger L");
        results
    }

    /// One column of a statement, by the last byte of the miners' addresses.
    pub(super) fn statement(&self, flags: &str, column: &str) -> Vec<(u8, i64)> {
        let statement = self.json(0, &format!("epoch statement --ledger L {flags}"));
        let line = |line: &Value| {
            let miner = u8::from_str_radix(&text(&line["miner"])[40..], 16).unwrap();
            (miner, line[column].as_i64().unwrap())
        };
        list(&statement["miners"]).iter().map(line).collect()
    }

    pub(super) fn paid(&self) -> i64 {
        self.statement("", "gain_ppm").iter().map(|line| line.1).sum()
    }
}
