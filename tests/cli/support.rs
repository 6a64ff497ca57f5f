//! A scratch folder to run the binary in, and the way to the shared data.

use serde_json::Value;
use slotwise_merkle::keccak;
use slotwise_reader::cells::term_cell;
use slotwise_reader::v2::{hash_of_word, layout::Part};
use slotwise_state::{Patch, StateRoot, Word, Words};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output};
use std::time::Duration;

const BINARY: &str = env!("CARGO_BIN_EXE_slotwise");

pub(crate) const MINER: &str = "0x00000000000000000000000000000000000000a1";

pub(crate) fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A path in the shared data. Without that data a test is skipped, or fails if `CI=true`.
pub(crate) fn shared(path: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("SLOTWISE_SHARED").map_or(project("../shared"), PathBuf::from);
    if folder.is_dir() {
        return Some(folder.join(path));
    }
    skip(&format!("{} is absent", folder.display()));
    None
}

pub(crate) fn skip(reason: &str) {
    assert_ne!(std::env::var("CI").as_deref(), Ok("true"), "{reason}");
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    // Past the harness, which hides what a passing test prints.
    std::io::stderr().write_all(format!("skipped {test}: {reason}\n").as_bytes()).unwrap();
}

pub(crate) fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub(crate) struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With the conformance corpora as the folders `season0` and `season1`.
    pub(crate) fn with_seasons() -> Option<Self> {
        let corpus = shared("conformance/corpus")?;
        let sandbox = Self::new();
        for file in corpus.join("season0").read_dir().unwrap().map(Result::unwrap) {
            for season in ["season0", "season1"] {
                sandbox.copy(&file.path(), &format!("{season}/{}", file.file_name().display()));
            }
        }
        sandbox.copy(&corpus.join("season1.json.gz"), "season1/season1.json.gz");
        Some(sandbox)
    }

    /// Copies the files of a folder of `fixtures/`.
    pub(crate) fn copy_fixture(&self, fixture: &str, folder: &str) {
        for file in project("fixtures").join(fixture).read_dir().unwrap().map(Result::unwrap) {
            if file.path().is_file() {
                self.copy(&file.path(), &format!("{folder}/{}", file.file_name().display()));
            }
        }
    }

    /// With the demo's data, and as `L` a ledger of it whose second epoch is open under `recall-v1`.
    pub(crate) fn with_v1_ledger() -> Self {
        let sandbox = Self::new();
        sandbox.copy_fixture("demo", ".");
        sandbox.copy_fixture("format-1/ledger", "L");
        sandbox
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    /// Writes the file `state` from a map of word indices to values.
    pub(crate) fn write_state(&self, by_index: &Value) -> Words {
        let mut words = Words::zero();
        for (index, word) in by_index.as_object().unwrap() {
            words[index.parse::<usize>().unwrap()] = text(word).parse().unwrap();
        }
        self.write("state", words.pack());
        words
    }

    pub(crate) fn copy(&self, from: &Path, name: &str) {
        self.write(name, std::fs::read(from).unwrap());
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// Arguments are split at spaces, except inside single quotes.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let words = arguments.split('\'').enumerate().flat_map(|(place, piece)| match place % 2 {
            0 => piece.split_whitespace().collect(),
            _ => vec![piece],
        });
        let mut command = Command::new(BINARY);
        command.args(words).current_dir(self.0.path());
        command
    }

    /// Runs a script in bash, with the binary on the path.
    pub(crate) fn shell(&self, script: &str) -> Output {
        let folder = Path::new(BINARY).parent().unwrap().display();
        let path = format!("{folder}:{}", std::env::var("PATH").unwrap());
        Command::new("bash")
            .args(["-c", script])
            .env("PATH", path)
            .current_dir(self.0.path())
            .output()
            .unwrap()
    }

    fn expect(&self, status: i32, arguments: &str) -> Output {
        let output = self.command(arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{arguments}: {output:?}");
        output
    }

    /// Standard output of a run that must end with this status.
    pub(crate) fn run(&self, status: i32, arguments: &str) -> String {
        String::from_utf8(self.expect(status, arguments).stdout).unwrap()
    }

    /// Standard error of a run that must succeed.
    pub(crate) fn warnings(&self, arguments: &str) -> String {
        String::from_utf8(self.expect(0, arguments).stderr).unwrap()
    }

    pub(crate) fn each(&self, status: i32, arguments: &str) -> Vec<Value> {
        json_lines(&self.run(status, &format!("{arguments} --json")))
    }

    pub(crate) fn json(&self, status: i32, arguments: &str) -> Value {
        serde_json::from_str(&self.run(status, &format!("{arguments} --json"))).unwrap()
    }

    /// Checks that a run ends with status 2 and a message with each of these parts.
    pub(crate) fn fails(&self, arguments: &str, parts: &[&str]) {
        let message = String::from_utf8(self.expect(2, arguments).stderr).unwrap();
        assert!(parts.iter().all(|part| message.contains(part)), "{arguments}: {message}");
    }
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// Waits for something that should happen at once; the long limit only prevents a hang.
pub(crate) fn wait_until(mut happened: impl FnMut() -> bool) {
    let polls = (0..60_000).inspect(|_| std::thread::sleep(Duration::from_millis(2)));
    assert!(polls.into_iter().any(|_| happened()), "it never happened");
}

pub(crate) fn signal(child: &Child, name: &str) {
    let sent = Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status();
    assert!(sent.unwrap().success());
}

/// Patches with no parent, a line each, that give common words random weights in a ranker.
pub(crate) fn random_patches(seed: u64, count: u64) -> String {
    const RARER: &str =
        "like favorite go new play make get friend family work time dog plan recently start";
    let hashes = Vec::from_iter(RARER.split(' ').map(hash_of_word));
    let patch = |number: u64| {
        let random = Word::new(keccak(format!("{seed} {number}").as_bytes())).cells();
        let weigh = |at: usize| {
            let hash = hashes[(random[0] as usize + at) % hashes.len()];
            if at < 3 { term_cell(hash, 8 + (random[at + 1] % 120) as u8) } else { 0 }
        };
        let last = slotwise_reader::RankerSpec::newest().words(Part::Tokens).next_back().unwrap();
        let writes = [(last, Word::from_cells(std::array::from_fn(weigh)))];
        Patch::new(StateRoot::default(), &writes).unwrap().to_hex() + "\n"
    };
    (0..count).map(patch).collect()
}
