//! One model, from its tokenizer to its last step.

use crate::dense::{self, Step};
use crate::error::unusable;
use crate::files::{Files, TENSORS};
use crate::graph::Graph;
use crate::habits::Habits;
use crate::hub::is_commit;
use crate::pooling::{Pooling, unit};
use crate::prompts::{Prompts, Purpose};
use crate::transformer::Transformer;
use crate::windows::{Splitter, Window};
use crate::{Result, cache};
use rten::ThreadPool;
use std::path::{Path, PathBuf};
use std::sync::Arc;

thread_local! {
    /// With one thread for each caller, no sum's order depends on the number of threads.
    pub(crate) static ONE_THREAD: Arc<ThreadPool> = Arc::new(ThreadPool::with_num_threads(1));
}

/// Where a model's files are.
pub(crate) struct Source {
    given: String,
    /// A folder as it was given, or a hub name with its commit.
    pub(crate) name: String,
    folder: PathBuf,
}

impl Source {
    pub(crate) fn find(name: &str, progress: &dyn Fn(u64, u64)) -> Result<Self> {
        if Path::new(name).is_dir() {
            return Ok(Self { given: name.into(), name: name.into(), folder: name.into() });
        }
        let pinned = name.rsplit_once('@').filter(|(_, commit)| is_commit(commit));
        let given = pinned.map_or(name, |pinned| pinned.0);
        let (commit, folder) = cache::folder_for(given, pinned.map(|pinned| pinned.1), progress)?;
        Ok(Self { given: given.into(), name: format!("{given}@{commit}"), folder })
    }
}

enum Network {
    Graph(Box<Graph>),
    Transformer(Box<Transformer>),
}

pub(crate) struct Model {
    path: PathBuf,
    prompts: Prompts,
    pub(crate) splitter: Splitter,
    network: Network,
    steps: Vec<Step>,
    pub(crate) habits: Habits,
}

impl Model {
    pub(crate) fn load(Source { given, folder, .. }: &Source) -> Result<Self> {
        let file = Files::in_folder(given, folder)?.network;
        let path = folder.join(file);
        let habits = Habits::of(given);
        let prompts = Prompts::load(folder, habits.prompts)?;
        let pooling = Pooling::load(folder, !prompts.are_none())?;
        let network = || match file {
            TENSORS => Transformer::load(folder, pooling).map(|it| Network::Transformer(it.into())),
            _ => Graph::load(path.clone(), pooling).map(|graph| Network::Graph(graph.into())),
        };
        let (splitter, network) = rayon::join(|| Splitter::load(folder), network);
        let (splitter, network) = (splitter?, network?);
        let steps = match &network {
            Network::Graph(graph) if graph.is_whole() => Vec::new(),
            _ => dense::steps(folder)?,
        };
        Ok(Self { path, prompts, splitter, network, steps, habits })
    }

    /// Each window's vector, of length 1.
    fn run(&self, windows: &[&Window]) -> Result<Vec<Vec<f32>>> {
        let runs = Vec::from_iter(windows.iter().map(|window| &window.ids[..]));
        let pooled = match &self.network {
            Network::Graph(graph) => runs.iter().map(|ids| graph.run(ids)).collect(),
            Network::Transformer(network) => {
                ONE_THREAD.with(|pool| pool.run(|| network.run(&runs)))
            }
        };
        let finish = |pooled: Vec<f32>| {
            let vector = self.steps.iter().try_fold(pooled, |vector, step| step.apply(vector));
            let vector =
                vector.ok_or_else(|| unusable(&self.path, "its dense layer does not fit it"))?;
            if !vector.iter().all(|number| number.is_finite()) {
                return Err(unusable(&self.path, "its output holds a number that is not finite"));
            }
            Ok(unit(vector))
        };
        pooled?.into_iter().map(finish).collect()
    }

    /// Each text's vector, of length 1. A long text is read in windows, which count by their lengths.
    pub(crate) fn embed(&self, texts: &[(&str, Purpose)]) -> Result<Vec<Vec<f32>>> {
        let split = |&(text, purpose): &(&str, Purpose)| {
            self.splitter.split(&self.prompts.before(text, purpose))
        };
        let windows = texts.iter().map(split).collect::<Result<Vec<_>>>()?;
        let mut vectors = self.run(&Vec::from_iter(windows.iter().flatten()))?.into_iter();
        let join = |windows: &Vec<Window>| {
            let mut sum = Vec::new();
            for (window, vector) in windows.iter().zip(&mut vectors) {
                sum.resize(vector.len(), 0.0);
                let mean = self.habits.mean.iter().chain(std::iter::repeat(&0.0));
                for ((sum, number), mean) in sum.iter_mut().zip(vector).zip(mean) {
                    *sum += (number - mean) * window.length.max(1) as f32;
                }
            }
            unit(sum)
        };
        Ok(windows.iter().map(join).collect())
    }

    /// How many numbers its vectors have.
    pub(crate) fn dimensions(&self) -> Result<usize> {
        match &self.network {
            Network::Transformer(network)
                if self.steps.iter().all(|s| matches!(s, Step::Normalize)) =>
            {
                Ok(network.width())
            }
            _ => Ok(self.embed(&[("", Purpose::Memory)])?[0].len()),
        }
    }
}
