//! Things in a corpus that are allowed but probably unintended.

use crate::error::quoted;
use crate::{Corpus, Family};
use std::collections::BTreeMap;

/// Adds one warning for all of `cases`, with the first as its example.
fn report<'a>(warnings: &mut Vec<String>, what: &str, mut cases: impl Iterator<Item = &'a str>) {
    if let Some(first) = cases.next() {
        warnings.push(format!("{what}: {}, such as {}", 1 + cases.count(), quoted(first)));
    }
}

impl Corpus {
    /// How many V0 records each family has.
    pub fn families(&self) -> BTreeMap<Family, usize> {
        let count =
            |family| self.all_labels().filter(|(_, labels)| labels.family == family).count();
        Family::ALL.into_iter().map(|family| (family, count(family))).collect()
    }

    /// Doubts about the records, one sentence for each kind.
    pub fn warnings(&self) -> Vec<String> {
        let mut answers: BTreeMap<(Family, &str), usize> = BTreeMap::new();
        for (memory, labels) in self.labelled_briefs() {
            if let Some(query) = memory.query {
                let right = labels.relevant && !labels.stale;
                *answers.entry((labels.family, query)).or_default() += usize::from(right);
            }
        }
        let queries = |family, odd: fn(usize) -> bool| {
            let matching = answers.iter().filter(move |((of, _), n)| *of == family && odd(**n));
            matching.map(|((_, query), _)| *query)
        };
        let mut warnings = Vec::from_iter(self.summary.near_names.iter().map(str::to_owned));
        for (what, family, odd) in [
            ("queries with several current answers", Family::Temporal, (|n| n > 1) as fn(_) -> _),
            ("queries with no current answer", Family::Temporal, |n| n == 0),
            ("queries with only near misses", Family::NearCollision, |n| n == 0),
        ] {
            report(&mut warnings, what, queries(family, odd));
        }
        let unasked = self.labelled_briefs().filter(|(memory, _)| memory.query.is_none());
        report(&mut warnings, "records with no query", unasked.map(|(memory, _)| memory.id));
        let blank = (0..self.count())
            .map(|number| self.in_place().brief(number))
            .filter(|memory| memory.text.trim().is_empty());
        report(&mut warnings, "records with blank text", blank.map(|memory| memory.id));
        warnings
    }
}
