//! Sealing and opening epochs by the clock.

use crate::error::{invalid, within};
use crate::{Error, Result, input};
use slotwise_corpus::{Corpus, Input, Probe, Probes, Source};
use slotwise_ledger::{Exposure, Ledger, Status, Terms, random};
use slotwise_merkle::keccak_joined;
use slotwise_text::number;
use slotwise_validator::contest::question_of;
use slotwise_validator::{SetupError, Validator};
use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

/// A warning is given once the pool has fresh probes for fewer epochs than this.
const LOW_POOL_EPOCHS: usize = 3;

/// How a server goes from one epoch to the next. The files are read again for each epoch. What is
/// not given, and every other term, is the last epoch's.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Schedule {
    pub epoch_length: Duration,
    /// Files and folders of records.
    pub corpus: Vec<PathBuf>,
    /// The probes from which each epoch's hidden ones are drawn.
    pub pool: Option<PathBuf>,
    /// How many to draw.
    pub hidden: Option<NonZeroUsize>,
    pub visible_probes: Option<PathBuf>,
    /// The most bytes in a corpus.
    pub max_bytes: Option<u64>,
}

impl Schedule {
    /// Epochs of this length, with the same data.
    pub fn every(epoch_length: Duration) -> Self {
        Self {
            epoch_length,
            corpus: Vec::new(),
            pool: None,
            hidden: None,
            visible_probes: None,
            max_bytes: None,
        }
    }
}

/// A schedule at work on a ledger.
pub struct Scheduler {
    schedule: Schedule,
    ledger: Ledger,
    /// The live epoch, and when it was first seen: format 1 has no time, and a clock may be set back.
    first_seen: (u64, SystemTime),
    /// The visible and the hidden probes that have no file, with those that a corpus has lacked.
    carried: [Option<Arc<Probes>>; 2],
    /// The probes of the pool that no epoch has used.
    pub fresh: Option<usize>,
}

/// Fresh probes at random, and then those that judged longest ago. Also gives how many were fresh.
fn draw(
    pool: &Probes,
    count: usize,
    visible: Option<&Probes>,
    exposure: &Exposure,
) -> Result<(Probes, usize)> {
    let shown = HashSet::<[u8; 32]>::from_iter(
        visible.into_iter().flat_map(Probes::as_slice).map(question_of),
    );
    let is_unshown =
        |probe: &&Probe| !shown.contains(&question_of(probe)) && !exposure.was_visible(probe);
    let mut unshown = Vec::from_iter(pool.as_slice().iter().filter(is_unshown));
    let salt = random()?;
    if unshown.is_empty() {
        return Err(invalid("every probe of the pool has been visible"));
    }
    unshown.sort_by_cached_key(|probe| {
        (exposure.last_judged(probe), keccak_joined(&[&salt, &question_of(probe)]))
    });
    let drawn =
        HashSet::<[u8; 32]>::from_iter(unshown.iter().take(count).map(|probe| question_of(probe)));
    let fresh = unshown.partition_point(|probe| exposure.last_judged(probe).is_none());
    Ok((pool.partition(|probe| drawn.contains(&question_of(probe))).0, fresh))
}

/// The probes that have answers in this corpus. The others wait for theirs.
fn answerable(name: &str, probes: &Probes, corpus: &Corpus) -> Result<Probes> {
    let kept = probes.within(corpus).and_then(|kept| kept.check(corpus).map(|()| kept));
    match kept.map_err(within(name))? {
        none if none.as_slice().is_empty() => {
            Err(within(name)(invalid("no probe has its answers in the corpus")))
        }
        kept => Ok(kept),
    }
}

/// The last epoch's probes, and those that it left out for want of their answers.
fn carry(
    name: &str,
    whole: &mut Option<Arc<Probes>>,
    last: &Arc<Probes>,
    corpus: &Corpus,
) -> Result<Probes> {
    let holds_last = |whole: &Arc<Probes>| {
        let known = HashSet::<&str>::from_iter(whole.as_slice().iter().map(Probe::id));
        last.as_slice().iter().all(|probe| known.contains(probe.id()))
    };
    let known = whole.take().filter(holds_last).unwrap_or_else(|| last.clone());
    let kept = answerable(name, whole.insert(known), corpus)?;
    let lost = last.as_slice().len().saturating_sub(kept.as_slice().len());
    if lost > 0 {
        tracing::warn!(
            "{} of {name} have no answer in the corpus now; a restart would drop them for good",
            number(lost)
        );
    }
    Ok(kept)
}

fn load(path: &PathBuf, corpus: &Corpus, input: &Input) -> Result<Probes> {
    answerable(&path.display().to_string(), &Probes::load(&path.into(), input)?, corpus)
}

impl Scheduler {
    /// Fails now if the next epoch could not be opened from these files.
    pub fn new(ledger: Ledger, schedule: Schedule) -> Result<Self> {
        let mut files =
            schedule.corpus.iter().chain(&schedule.pool).chain(&schedule.visible_probes);
        if let Some(once) = files.find(|path| {
            path.as_os_str() == "-" || path.exists() && !path.is_file() && !path.is_dir()
        }) {
            return Err(within(once.display())(invalid(
                "it is read for each epoch, so it must be a file",
            )));
        }
        let mut scheduler = Self {
            schedule,
            ledger,
            first_seen: (0, SystemTime::now()),
            carried: [None, None],
            fresh: None,
        };
        scheduler.next_terms()?;
        scheduler.warn_of_a_low_pool();
        Ok(scheduler)
    }

    /// How long an epoch lasts.
    pub fn epoch_length(&self) -> Duration {
        self.schedule.epoch_length
    }

    /// Whether the live epoch is sealed or has had its time.
    pub fn is_due(&mut self) -> Result<bool> {
        let live = self.ledger.snapshot()?;
        let now = SystemTime::now();
        if self.first_seen.0 != live.opening().epoch || self.first_seen.1 > now {
            self.first_seen = (live.opening().epoch, now);
        }
        let opened = live
            .opening()
            .opened_at_ms
            .and_then(|ms| SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(ms)));
        let opened = opened.map_or(self.first_seen.1, |opened| opened.min(self.first_seen.1));
        Ok(live.is_sealed()
            || now.duration_since(opened).is_ok_and(|age| age >= self.schedule.epoch_length))
    }

    /// Seals the live epoch and opens the next. If the files cannot be used, the epoch stays open.
    pub fn turn(&mut self) -> Result<Status> {
        let terms = self.next_terms()?;
        self.ledger.seal()?;
        let (status, warnings) = self.ledger.open_epoch(&terms)?;
        for warning in warnings.iter() {
            tracing::warn!("epoch {}: {warning}", status.epoch);
        }
        let drawn = terms.probes.as_ref().map_or(0, |probes| probes.as_slice().len());
        self.fresh = self.fresh.map(|fresh| fresh.saturating_sub(drawn));
        self.warn_of_a_low_pool();
        Ok(status)
    }

    fn warn_of_a_low_pool(&self) {
        let each = self.schedule.hidden.map_or(1, NonZeroUsize::get);
        if let Some(fresh) = self.fresh.filter(|fresh| fresh / each < LOW_POOL_EPOCHS) {
            tracing::warn!(
                "the pool is running dry: it has {} fresh probes, and each epoch takes {}. Add some, or used ones will be drawn, which pay nothing",
                number(fresh),
                number(each)
            );
        }
    }

    fn next_terms(&mut self) -> Result<Terms> {
        let schedule = &mut self.schedule;
        let mut terms = self.ledger.carried_terms()?;
        let mut input = input();
        if let Some(most) = schedule.max_bytes {
            input = input.max_bytes(most);
        }
        let last = self.ledger.snapshot()?.opening();
        let rules = last.rules;
        let hidden = terms.probes.take().filter(|_| last.has_hidden_probes());
        if rules.is_retired() {
            return Err(slotwise_ledger::Error::RetiredRules(rules).into());
        }
        if !rules.uses_probes() && (schedule.pool.is_some() || schedule.visible_probes.is_some()) {
            return Err(invalid(SetupError::NeedlessProbes(rules)));
        }
        if !schedule.corpus.is_empty() {
            terms.corpus =
                Corpus::load(&Vec::from_iter(schedule.corpus.iter().map(Source::from)), &input)?
                    .into();
        }
        let visible = match (&schedule.visible_probes, &terms.visible_probes) {
            (Some(path), _) => Some(load(path, &terms.corpus, &input)?),
            (None, last) => last
                .as_ref()
                .map(|last| carry("the visible probes", &mut self.carried[0], last, &terms.corpus))
                .transpose()?,
        };
        let judging = match (&schedule.pool, hidden) {
            (Some(path), hidden) => {
                // It is fixed once, or one short draw would shrink every later epoch.
                schedule.hidden =
                    schedule.hidden.or_else(|| NonZeroUsize::new(hidden?.as_slice().len()));
                let count = schedule.hidden.ok_or(Error::HiddenCountNeeded)?.get();
                let forgotten = self.ledger.snapshot()?.forgotten();
                let pool =
                    load(path, &terms.corpus, &input)?.without(&|id| forgotten.contains_key(id))?;
                let (drawn, fresh) = draw(&pool, count, visible.as_ref(), self.ledger.exposure()?)?;
                if drawn.as_slice().len() < count {
                    tracing::warn!(
                        "the pool has only {} probes with answers in the corpus, of the {} to draw",
                        number(drawn.as_slice().len()),
                        number(count)
                    );
                }
                self.fresh = Some(fresh);
                Some(drawn)
            }
            (None, Some(last)) => {
                Some(carry("the hidden probes", &mut self.carried[1], &last, &terms.corpus)?)
            }
            (None, None) => visible.clone(),
        };
        terms.probes = judging.map(Into::into);
        terms.visible_probes = visible.map(Into::into);
        Validator::new(
            rules,
            terms.corpus.clone(),
            terms.probes.clone(),
            terms.visible_probes.clone(),
        )?;
        Ok(terms)
    }
}
