//! Scoring, comparing, judging and mining.

use crate::calls::{bad, locked, long, plain, raised, short_with};
use crate::data::{Corpus, Probes};
use crate::states::{Patch, State, to_patch};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use slotwise::{Judged, Progress, Scorer, ScoringOptions, SearchOptions, Sequence, Validation};
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// A batch is judged in pieces that grow until one takes this long, with a look for Ctrl-C between.
const LONG_PIECE: Duration = Duration::from_millis(50);

#[pyclass(frozen, module = "slotwise._native")]
pub(crate) struct Scoring(ScoringOptions);

impl Scoring {
    fn with_scorer<T: Send + 'static>(
        &self,
        py: Python,
        state: &State,
        job: impl FnOnce(Scorer, slotwise::State) -> slotwise::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let options = self.0.clone();
        let state = options.meant(state.0.clone());
        long(py, None, |_| job(Scorer::new(&options.for_state(&state)?)?, state))
    }
}

#[pymethods]
impl Scoring {
    #[new]
    #[pyo3(signature = (corpus, probes, *, visible_probes=None, rules=None, shard_id=None, shard_size=None, threshold_ppm=None))]
    fn new(
        corpus: &Corpus,
        probes: Option<&Probes>,
        visible_probes: Option<&Probes>,
        rules: Option<&str>,
        shard_id: Option<&str>,
        shard_size: Option<NonZeroUsize>,
        threshold_ppm: Option<u32>,
    ) -> PyResult<Self> {
        let mut options = ScoringOptions::new(corpus.0.clone());
        [options.probes, options.visible_probes] =
            [probes, visible_probes].map(|probes| probes.map(|probes| probes.0.clone()));
        options.ask_for(rules.map(str::parse).transpose().map_err(bad)?.unwrap_or_default());
        options.shard_id = shard_id
            .map(str::parse)
            .transpose()
            .map_err(|error| bad(format!("shard_id: {error}")))?;
        options.shard_size = shard_size;
        options.threshold_ppm = threshold_ppm;
        Ok(Self(options))
    }

    fn first_state(&self) -> State {
        State(self.0.first_state())
    }

    fn score<'py>(
        &self,
        py: Python<'py>,
        state: &State,
        per_probe: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        plain(
            py,
            &self.with_scorer(py, state, move |scorer, state| {
                if per_probe { scorer.score_per_probe(&state) } else { Ok(scorer.score(&state)) }
            })?,
        )
    }

    fn compare<'py>(&self, py: Python<'py>, a: &State, b: &State) -> PyResult<Bound<'py, PyAny>> {
        let options = self.0.clone();
        let a = a.0.clone();
        let b = b.0.clone();
        plain(py, &long(py, None, move |_| slotwise::compare(&a, &b, &options))?)
    }

    fn tally(&self, py: Python, state: &State) -> PyResult<Tally> {
        self.with_scorer(py, state, |scorer, state| {
            Ok(Tally(scorer.validate(state, Sequence::Alone).into()))
        })
    }

    fn mine(
        &self,
        py: Python,
        start: &State,
        seed: u64,
        effort: u32,
        seconds: Option<f64>,
        progress: Option<&Bound<PyAny>>,
    ) -> PyResult<Run> {
        let options = self.0.clone();
        let start = options.meant(start.0.clone());
        let started = Instant::now();
        long(py, progress, move |watch| {
            let control = |step: Progress| {
                watch.report(step.trying, step.done as u64, step.total as u64);
                let is_late = seconds.is_some_and(|limit| started.elapsed().as_secs_f64() >= limit);
                if is_late || watch.stop.load(Relaxed) {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            };
            let mut search = SearchOptions::default();
            search.seed = seed;
            search.effort = effort.min(10) as u8;
            search.control = &control;
            slotwise::mine(&Scorer::new(&options.for_state(&start)?)?, &start, search).map(Run)
        })
    }
}

#[pyclass(frozen, module = "slotwise._native")]
pub(crate) struct Tally(Mutex<Validation>);

/// Built key by key, since going through JSON would cost more than a `v0` verdict.
fn to_dict<'py>(
    py: Python<'py>,
    Judged { verdict, rules, message, .. }: &Judged,
) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    dict.set_item(intern!(py, "accepted"), verdict.accepted())?;
    dict.set_item(intern!(py, "code"), verdict.code().map(|code| code.as_str()))?;
    if let Some(effect) = verdict.effect() {
        dict.set_item(intern!(py, "baseline_ppm"), effect.baseline_ppm)?;
        dict.set_item(intern!(py, "candidate_ppm"), effect.candidate_ppm)?;
        dict.set_item(intern!(py, "delta_ppm"), effect.delta_ppm)?;
        dict.set_item(intern!(py, "new_root"), effect.new_root.to_string())?;
    }
    if let Some(objection) = verdict.objection() {
        dict.set_item(intern!(py, "word"), objection.word)?;
        dict.set_item(intern!(py, "rule"), objection.rule)?;
    }
    dict.set_item(intern!(py, "rules"), rules.as_str())?;
    message.iter().try_for_each(|message| dict.set_item("message", message))?;
    Ok(dict)
}

#[pymethods]
impl Tally {
    fn state(&self, py: Python) -> State {
        py.detach(|| State(locked(&self.0).state().clone()))
    }

    fn score_ppm(&self, py: Python) -> i64 {
        py.detach(|| locked(&self.0).score_ppm())
    }

    fn judge<'py>(
        &self,
        py: Python<'py>,
        patches: &Bound<PyAny>,
        chain: bool,
        rebase: bool,
    ) -> PyResult<Bound<'py, PyList>> {
        let sequence = if rebase {
            Sequence::Rebased
        } else if chain {
            Sequence::Chained
        } else {
            Sequence::Alone
        };
        let mut patches = patches.try_iter()?;
        let verdicts = PyList::empty(py);
        let mut size = 16;
        loop {
            let piece = patches
                .by_ref()
                .take(size)
                .map(|patch| to_patch(&patch?))
                .collect::<PyResult<Vec<_>>>()?;
            let started = Instant::now();
            let judged = short_with(py, &self.0, |validation| {
                validation.set_sequence(sequence);
                Ok(validation.judge(&piece))
            })?;
            judged.iter().try_for_each(|judged| verdicts.append(to_dict(py, judged)?))?;
            if piece.len() < size {
                return Ok(verdicts);
            }
            size *= if started.elapsed() < LONG_PIECE { 2 } else { 1 };
            py.check_signals()?;
        }
    }
}

/// A finished search.
#[pyclass(frozen, module = "slotwise")]
pub(crate) struct Run(slotwise::Run);

#[pymethods]
impl Run {
    /// Reads the folder that `save` or the command `mine` wrote.
    #[staticmethod]
    fn load(folder: PathBuf) -> PyResult<Self> {
        slotwise::Run::load(&folder).map(Self).map_err(raised)
    }

    /// Writes `state.bin`, `patches.hex` and `run.json`.
    fn save(&self, folder: PathBuf) -> PyResult<()> {
        self.0.save(&folder).map_err(raised)
    }

    #[getter]
    fn state(&self) -> State {
        State(self.0.state.clone())
    }

    /// Each applies to the state that the one before leaves.
    #[getter]
    fn patches(&self) -> Vec<Patch> {
        self.0.patches.iter().cloned().map(Patch).collect()
    }

    /// What `mine --json` prints.
    #[getter]
    fn summary<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &self.0.summary)
    }

    fn __repr__(&self) -> String {
        let summary = &self.0.summary;
        format!(
            "<Run of {} patches, from {} to {} ppm>",
            summary.patches, summary.baseline_ppm, summary.score_ppm
        )
    }
}
