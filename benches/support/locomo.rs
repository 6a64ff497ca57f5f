//! LoCoMo, split and loaded, and the Python yardsticks on it.

use super::{shared, slotwise};
use slotwise_corpus::{Corpus, Probes};
use slotwise_state::{Patch, Words};
use slotwise_validator::Judge;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

pub(crate) struct Locomo {
    folder: PathBuf,
    pub(crate) corpus: Arc<Corpus>,
    pub(crate) hidden: Arc<Probes>,
    pub(crate) visible: Arc<Probes>,
}

impl Locomo {
    /// The folder is kept, since embedding takes a while.
    pub(crate) fn new(embedded: bool) -> Option<Self> {
        let name = if embedded { "locomo-embedded" } else { "locomo" };
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        if !folder.join("probes.jsonl").exists() {
            fs::create_dir_all(&folder).unwrap();
            let source = fs::read(shared()?.join("datasets/locomo/locomo10.json.gz")).unwrap();
            fs::write(folder.join("locomo.gz"), source).unwrap();
            slotwise(&folder, "import locomo locomo.gz --out .");
        }
        for file in ["memories.jsonl", "probes.jsonl"].into_iter().filter(|_| embedded) {
            slotwise(&folder, &format!("embed {file} -o {file}"));
        }
        fs::write(folder.join("salt"), "salt-1").unwrap();
        slotwise(&folder, "probes split probes.jsonl --hidden-percent 30 --salt-file salt --out .");
        let read = |name: &str| fs::read(folder.join(name)).unwrap();
        let corpus = Corpus::parse(read("memories.jsonl")).unwrap().into();
        let [hidden, visible] =
            ["hidden.jsonl", "visible.jsonl"].map(|name| Probes::parse(read(name)).unwrap().into());
        Some(Self { folder, corpus, hidden, visible })
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn mined(&self) -> Words {
        Words::unpack(&fs::read(self.folder.join("run/state.bin")).unwrap()).unwrap()
    }

    /// Each mined patch, with the judge at its parent.
    pub(crate) fn steps(&self, mut judge: Judge) -> Vec<(Judge, Patch)> {
        let step = |line: &str| {
            let step = (judge.clone(), Patch::from_hex(line).unwrap());
            judge.apply(&step.1).unwrap();
            step
        };
        fs::read_to_string(self.folder.join("run/patches.hex")).unwrap().lines().map(step).collect()
    }

    /// Does a job of `benches/yardstick.py` on one thread, each time that it is called.
    #[allow(clippy::zombie_processes, reason = "it ends when its input closes")]
    pub(crate) fn yardstick(&self, job: &'static str) -> impl FnMut() + use<> {
        let mut python = Command::new(std::env::var_os("PYTHON").unwrap_or("python3".into()))
            .args([
                "-B",
                concat!(env!("CARGO_MANIFEST_DIR"), "/benches/yardstick.py"),
                "memories.jsonl",
            ])
            .env("OPENBLAS_NUM_THREADS", "1")
            .current_dir(&self.folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut asks = python.stdin.take().unwrap();
        let replies = python.stdout.take().unwrap();
        let mut replies = BufReader::new(replies).lines();
        let mut once = move || {
            writeln!(asks, "{job}").unwrap();
            replies.next().expect("the yardstick answers").unwrap();
        };
        once();
        once
    }
}
