//! Other ways to put a probe, as people ask in a chat. The secret draws every choice.

use super::lot;
use crate::{SetupError, Validator};
use serde::{Deserialize, Serialize};
use slotwise_corpus::{Corpus, MAX_QUERY_BYTES, Probe};
use slotwise_reader::v2::terms;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

const MOST_PROBES: usize = 300;
const QUOTED_TERMS: RangeInclusive<usize> = 6..=40;

/// What becomes of a probe's own query.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Form {
    Whole,
    /// With "I" for each speaker's name.
    Nameless,
    /// With about half of its terms.
    Thinned,
    /// A run of its first answer's terms instead.
    Quoted,
    /// With "I" for those names, and for whatever could give a date.
    Timeless,
}

impl Form {
    /// For people, after "asked".
    pub(super) fn manner(self) -> &'static str {
        match self {
            Self::Whole => "in full",
            Self::Nameless => "without names",
            Self::Timeless => "without names or dates",
            Self::Thinned => "in half of their words",
            Self::Quoted => "in their answers' words",
        }
    }
}

/// A form, and how many stray terms from the corpus follow it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Wording(pub(super) Form, pub(super) RangeInclusive<usize>);

/// The screening uses the first.
pub(super) const WORDINGS: [Wording; 12] = [
    Wording(Form::Whole, 3..=8),
    Wording(Form::Whole, 9..=20),
    Wording(Form::Whole, 21..=45),
    Wording(Form::Whole, 46..=160),
    Wording(Form::Nameless, 0..=2),
    Wording(Form::Nameless, 3..=15),
    Wording(Form::Nameless, 16..=80),
    Wording(Form::Timeless, 0..=2),
    Wording(Form::Thinned, 0..=3),
    Wording(Form::Quoted, 0..=2),
    Wording(Form::Quoted, 3..=8),
    Wording(Form::Quoted, 9..=40),
];

fn answers<'a>(corpus: &'a Corpus, probe: &'a Probe) -> impl Iterator<Item = usize> + 'a {
    probe.relevant().filter_map(|(id, _)| corpus.find(id))
}

impl Wording {
    /// A validator of the same probes, or of a draw of them, put in this way.
    pub(super) fn of(
        &self,
        validator: &Validator,
        secret: &[u8; 32],
    ) -> Result<Option<Validator>, SetupError> {
        let Some(probes) = validator.probes() else { return Ok(None) };
        let corpus = validator.corpus();
        let answers = probes.as_slice().iter().flat_map(|probe| answers(corpus, probe));
        let speakers =
            BTreeSet::from_iter(answers.filter_map(|number| corpus.memory(number).speaker()));
        let names = BTreeSet::from_iter(speakers.into_iter().flat_map(terms));
        let draws = |probe: &Probe| {
            let subject = format!("{} {} {}", self.0 as u8, self.1.start(), probe.id());
            Draws { secret, subject, turn: 0 }
        };
        let mut drawn = Vec::from_iter(probes.as_slice());
        drawn.sort_by_cached_key(|probe| lot(secret, "reworded", draws(probe).subject.as_bytes()));
        let drawn = BTreeSet::from_iter(drawn.into_iter().take(MOST_PROBES).map(Probe::id));
        let drawn = probes.partition(|probe| drawn.contains(probe.id())).0;
        let reworded =
            drawn.reworded(|probe| self.query(probe, corpus, &names, &mut draws(probe)))?;
        validator.on_probes(reworded.into()).map(Some)
    }

    fn query(
        &self,
        probe: &Probe,
        corpus: &Corpus,
        names: &BTreeSet<String>,
        draws: &mut Draws,
    ) -> String {
        let mut parts = match (self.0, answers(corpus, probe).next()) {
            (Form::Whole, _) | (Form::Quoted, None) => vec![probe.query().to_owned()],
            (Form::Nameless | Form::Timeless, _) => {
                let is_time = |term: &str| {
                    term.contains(|c: char| c.is_ascii_digit()) || ["in", "dure"].contains(&term)
                };
                let unnamed = |term: String| {
                    if names.contains(&term) || (self.0 == Form::Timeless && is_time(&term)) {
                        "i".into()
                    } else {
                        term
                    }
                };
                terms(probe.query()).into_iter().map(unnamed).collect()
            }
            (Form::Thinned, _) => {
                terms(probe.query()).into_iter().filter(|_| draws.below(2) == 0).collect()
            }
            (Form::Quoted, Some(answer)) => {
                let (all, count) =
                    (terms(corpus.memory(answer).text()), draws.among(&QUOTED_TERMS));
                let start = draws.below(all.len().saturating_sub(count) + 1);
                all.into_iter().skip(start).take(count).collect()
            }
        };
        let count = draws.among(&self.1);
        let runs = (0..count).flat_map(|_| {
            let mut run = terms(corpus.memory(draws.below(corpus.count())).text());
            run.split_off(draws.below(run.len().max(1)))
        });
        parts.extend(runs.take(count));
        let mut query = parts.join(" ");
        query.truncate(query.floor_char_boundary(MAX_QUERY_BYTES));
        if query.trim().is_empty() { probe.query().to_owned() } else { query }
    }
}

/// The lots of one probe in one wording.
struct Draws<'a> {
    secret: &'a [u8; 32],
    subject: String,
    turn: u64,
}

impl Draws<'_> {
    fn below(&mut self, bound: usize) -> usize {
        self.turn += 1;
        let subject = format!("{} {}", self.turn, self.subject);
        (lot(self.secret, "wording", subject.as_bytes()) % bound as u64) as usize
    }

    fn among(&mut self, range: &RangeInclusive<usize>) -> usize {
        range.start() + self.below(range.clone().count())
    }
}
