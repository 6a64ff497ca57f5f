//! Asking an index a question.

use crate::error::invalid;
use crate::{Error, Index, Result};
use rayon::prelude::*;
use serde::Serialize;
use slotwise_corpus::{Probe, Time, Vector};
use slotwise_reader::{Hit, MAX_QUERY_BYTES, RankerSpec, ReasonKind, Request, Status};
use std::collections::BTreeSet;
use std::time::SystemTime;

/// Queries answered together.
const BATCH: usize = 512;

/// A query and how to read it.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Question<'a> {
    pub query: &'a str,
    /// By default the memories that name no scope, or else the only scope there is.
    pub scope: Option<&'a str>,
    /// The most results.
    pub k: usize,
    /// Whether stale memories are returned too.
    pub history: bool,
    /// Read as at this epoch of the memories.
    pub as_of: Option<u64>,
    /// The most characters of text in all. No text is cut: results that do not fit are left out.
    pub max_chars: Option<usize>,
    /// Whether each result explains its score.
    pub reasons: bool,
    /// The query's vector. Without one, it is embedded if the state and the memories use vectors.
    pub vector: Option<&'a Vector>,
    /// The year, month and day from which relative dates count; by default today, in UTC.
    pub today: Option<(i16, i8, i8)>,
}

impl<'a> Question<'a> {
    /// The ten best current memories, with their reasons.
    pub fn new(query: &'a str) -> Self {
        Self {
            query,
            scope: None,
            k: 10,
            history: false,
            as_of: None,
            max_chars: None,
            reasons: true,
            vector: None,
            today: Time::of_the_clock().map(|now| now.date),
        }
    }
}

/// What an agent should take a result for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Treatment {
    Current,
    Historical,
    /// Context for another result, from which most of its score came.
    Related,
    /// A newer memory is likely to replace it.
    Doubtful,
}

/// The answer to a question.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Recalled<'a> {
    /// Best first.
    pub results: Vec<Hit<'a>>,
    /// How many more did not fit the budget.
    pub omitted_for_size: usize,
}

impl Recalled<'_> {
    /// Whether nothing is stored on the question.
    pub fn is_unknown(&self) -> bool {
        self.results.is_empty() && self.omitted_for_size == 0
    }

    /// How to take one of the results, and the id of the memory that it is related to or doubted by.
    pub fn treatment<'h>(&self, hit: &'h Hit) -> (Treatment, Option<&'h str>) {
        let is_current_result = |id: &str| {
            self.results
                .iter()
                .any(|other| other.memory.id() == id && other.status == Status::Current)
        };
        let borrowed = Vec::from_iter(hit.reasons.iter().filter(|reason| {
            matches!(reason.kind, ReasonKind::Carry | ReasonKind::Relation)
                && reason.from.as_deref().is_some_and(is_current_result)
        }));
        let base = hit.reasons.iter().filter(|reason| reason.kind == ReasonKind::Base);
        let earned = hit.score as i64 - base.map(|reason| reason.effect).sum::<i64>();
        let mostly = 2 * borrowed.iter().map(|reason| reason.effect).sum::<i64>() > earned.max(0);
        let lender = borrowed.into_iter().max_by_key(|reason| reason.effect).filter(|_| mostly);
        let related_to = lender.and_then(|reason| reason.from.as_deref());
        if let Some(newer) = hit.doubted_by.filter(|_| hit.status == Status::Current) {
            return (Treatment::Doubtful, Some(newer.id()));
        }
        let treatment = match (hit.status, related_to) {
            (Status::Current, None) => Treatment::Current,
            (Status::Current, Some(_)) => Treatment::Related,
            _ => Treatment::Historical,
        };
        (treatment, related_to)
    }
}

impl Serialize for Recalled<'_> {
    fn serialize<S: serde::Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
        let results = self.results.iter().map(
            |Hit { memory, score, status, reasons, doubted_by, .. }| {
                serde_json::json!({
                    "id": memory.id(), "text": memory.text(), "score": score, "status": status,
                    "epoch": memory.epoch(), "authority": memory.authority(), "reasons": reasons,
                    "doubted_by": doubted_by.map(|newer| newer.id()),
                })
            },
        );
        serde_json::json!({"unknown": self.is_unknown(), "results": Vec::from_iter(results)})
            .serialize(to)
    }
}

impl Index {
    pub(crate) fn request<'a>(&'a self, question: &Question<'a>) -> Result<Request<'a>> {
        if question.query.len() > MAX_QUERY_BYTES {
            return Err(Error::QueryTooLong);
        } else if question.k == 0 {
            return Err(invalid("ask for at least one result"));
        }
        self.rank_index()?;
        let mut request = Request::new(question.query);
        request.now = Some(SystemTime::now());
        request.scope = self.reader().library().choose_scope(question.scope)?;
        request.k = question.k;
        request.history = question.history;
        request.as_of = question.as_of;
        request.today = question.today;
        Ok(request)
    }

    /// As scoring reads it.
    pub(crate) fn day_of(&self, probe: &Probe) -> Result<Option<(i16, i8, i8)>> {
        let spec = RankerSpec::named_by(self.state.words());
        Ok(spec.map(|spec| slotwise_validator::v2::day_of(spec, probe)).transpose()?.flatten())
    }

    /// Fails if a scope must be named, and warns if the one that would be searched is empty.
    pub fn check_scope(&self, scope: Option<&str>) -> Result<()> {
        let library = self.reader().library();
        let scope = library.choose_scope(scope)?;
        if library.in_place().scopes().search(scope).is_none() {
            tracing::warn!("no memory has the scope {scope:?}");
        }
        Ok(())
    }

    /// Answers many queries in parallel, each as `how` says. Its scope is for those that name none.
    /// What a probe ignores is left out. Each item is the next few answers, in order.
    pub fn recall_each<'a>(
        &'a self,
        queries: &'a [Probe],
        how: Question<'a>,
    ) -> Result<impl Iterator<Item = Result<Vec<(&'a Probe, Recalled<'a>)>>>> {
        if queries.is_empty() {
            return Err(invalid("the file holds no queries"));
        }
        let scope = move |probe: &'a Probe| {
            Some(probe.scope()).filter(|scope| !scope.is_empty()).or(how.scope)
        };
        let scopes = BTreeSet::from_iter(queries.iter().map(scope));
        scopes.into_iter().try_for_each(|scope| self.check_scope(scope))?;
        queries.iter().try_for_each(|probe| self.vector_of(probe).map(drop))?;
        if queries.iter().any(|probe| probe.vector().is_none()) {
            self.prepare()?;
        }
        let answer = move |probe: &'a Probe| {
            let k = how.k.saturating_add(probe.ignored().count());
            let vector = self.vector_of(probe)?;
            let mut found = self.recall(&Question {
                query: probe.query(),
                scope: scope(probe),
                k,
                vector,
                today: self.day_of(probe)?,
                ..how
            })?;
            found.results.retain(|hit| probe.ignored().all(|id| id != hit.memory.id()));
            found.results.truncate(how.k);
            Ok((probe, found))
        };
        Ok(queries.chunks(BATCH).map(move |batch| batch.par_iter().map(answer).collect()))
    }

    /// The best memories for a question.
    pub fn recall(&self, question: &Question) -> Result<Recalled<'_>> {
        let reader = self.reader();
        let mut request = self.request(question)?;
        let vector = self.query_vector(question)?;
        request.vector = vector.as_ref().map(Vector::as_slice);
        let mut results =
            if question.reasons { reader.recall(&request) } else { reader.search(&request) };
        let mut spent = 0;
        let fitting = results.iter().take_while(|hit| {
            question.max_chars.is_none_or(|budget| {
                spent += hit.memory.text().chars().count();
                spent <= budget
            })
        });
        let omitted_for_size = results.split_off(fitting.count()).len();
        Ok(Recalled { results, omitted_for_size })
    }
}
