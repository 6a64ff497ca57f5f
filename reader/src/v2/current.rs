//! The features that tell what is current. They weigh one question's candidates against each other,
//! where a wrong guess costs only the order of two true answers.

use super::cues::Cue;
use super::features::{Candidates, Feature, ONE, flag, share};
use super::likeness::{Leaders, promise};
use super::link::Link;
use super::pairs::Compared;
use super::period::Period;
use super::questions::{Wanted, wanted};
use super::seeds::Survey;

const WHOLE: i64 = ONE as i64;

fn times(a: i64, b: i64) -> i64 {
    a * b / WHOLE
}

impl Survey<'_> {
    /// Gives a row's shares of all strength that are older than it, and newer.
    fn standing_in_time(&self, places: &[u32], strengths: &[i64]) -> impl Fn(usize) -> [i64; 2] {
        let age = |row: usize| self.scope.docs[places[row] as usize].age();
        let strong = (0..places.len()).filter(|&row| strengths[row] > 0);
        let mut strong = Vec::from_iter(strong.map(|row| (age(row), strengths[row].pow(2))));
        strong.sort_unstable();
        let mut sums = vec![0];
        strong.iter().for_each(|each| sums.push(sums[sums.len() - 1] + each.1));
        move |row| {
            let (all, own) = (sums[strong.len()], age(row));
            let older = sums[strong.partition_point(|other| other.0 < own)];
            let newer = all - sums[strong.partition_point(|other| other.0 <= own)];
            [share(older, all), share(newer, all)]
        }
    }

    fn supplies(&self, place: u32, wanted: Wanted) -> bool {
        let is_number = |&term: &u32| {
            self.scope.vocabulary.term(term).starts_with(|c: char| c.is_ascii_digit())
        };
        match wanted {
            Wanted::Date => self.scope.docs[place as usize].about[0].is_some(),
            Wanted::Number => self.scope.sequence(place).iter().any(is_number),
        }
    }

    pub(super) fn current_features(
        &self,
        found: &mut Candidates,
        places: &[u32],
        leaders: &Leaders,
    ) {
        let promises = Vec::from_iter((0..places.len()).map(|row| promise(found, row)));
        let best = promises.iter().copied().max().unwrap_or(0);
        let strengths =
            Vec::from_iter(promises.iter().map(|promise| (WHOLE - (best - promise)).max(0)));
        let asks = self.reading.bound.ranker.cues.in_text(self.query.sequence.iter().copied());
        let Compared { links, cues, is_reworded } = self.compare(found, places, leaders, asks);
        // For each row, the greatest value among the links of which it is one end.
        let greatest = |end: fn(&Link) -> usize, value: &dyn Fn(&Link) -> i64| {
            let mut values = vec![0; places.len()];
            for link in &links {
                values[end(link)] = value(link).max(values[end(link)]);
            }
            values
        };
        let outdated = greatest(|link| link.older, &|link| link.root.into());
        let doubted = greatest(|link| link.older, &|link| link.strength().into());
        let backing = |link: &Link| times(link.root.into(), strengths[link.older]);
        let replaces = greatest(|link| link.newer, &backing);
        let inherits = greatest(|link| link.newer, &|link| {
            times(backing(link), promises[link.older] - promises[link.newer])
        });
        let has = |row: usize, cue: Cue| i64::from(cue.is_in(cues[row]));
        found.fill(Feature::Strength, |row| strengths[row]);
        found.fill(Feature::Outdated, |row| outdated[row]);
        found.fill(Feature::Doubted, |row| doubted[row]);
        found.fill(Feature::Replaces, |row| replaces[row]);
        found.fill(Feature::Inherits, |row| inherits[row]);
        found
            .fill(Feature::OnlyAsks, |row| flag(self.scope.docs[places[row] as usize].only_asks()));
        found.fill(Feature::Announces, |row| has(row, Cue::Change) * WHOLE);
        found.fill(Feature::Hedged, |row| has(row, Cue::Hedge) * WHOLE);
        let mut restates = vec![0; places.len()];
        found.restaters.iter().for_each(|&(older, newer)| restates[newer] += strengths[older]);
        found.restaters.iter().for_each(|&(older, _)| restates[older] = 0);
        found.fill(Feature::Heads, |row| (restates[row] / 4).min(WHOLE));
        if let Some(wanted) = wanted(&self.query.sequence) {
            found.fill(Feature::Supplies, |row| flag(self.supplies(places[row], wanted)));
        }
        found.fill(Feature::Reworded, |row| flag(is_reworded[row]));
        found.fill(Feature::Foreign, |_| flag(self.query.is_foreign));

        let in_time = self.standing_in_time(places, &strengths);
        let lead = |row: usize| {
            let [older, newer] = in_time(row);
            older - newer
        };
        found.fill(Feature::Later, |row| {
            if strengths[row] > 0 { times(in_time(row)[0], strengths[row]) } else { 0 }
        });
        if Cue::Past.is_in(asks) {
            found.fill(Feature::AsksPast, lead);
            found.fill(Feature::AsksReplaced, |row| outdated[row] - replaces[row] - inherits[row]);
        } else if Cue::Latest.is_in(asks) && !self.query.has_relative_date() {
            // An event fits fully with two thirds of the best promise, and not at all with one.
            let fits = Vec::from_iter(
                promises.iter().map(|&own| (share(3 * own, best.max(1)) - WHOLE).clamp(0, WHOLE)),
            );
            let age = |row: usize| self.scope.docs[places[row] as usize].age();
            let fitting = Vec::from_iter((0..places.len()).filter(|&row| fits[row] > 0));
            found.fill(Feature::AsksLatest, |row| {
                let newer = fitting.iter().filter(|&&other| fits[row] > 0 && age(other) > age(row));
                times(fits[row], WHOLE - newer.map(|&other| fits[other]).max().unwrap_or(0) / 2)
                    + times(fits[row], lead(row))
            });
        }
        found.links = links;
    }

    pub(super) fn date_features(&self, found: &mut Candidates, places: &[u32]) {
        if self.query.periods.is_empty() {
            return;
        }
        let overlaps = Vec::from_iter(places.iter().map(|&place| self.overlap(place, |_| true)));
        let speaks_of_days = |row: usize| self.scope.docs[places[row] as usize].about[0].is_some();
        found.fill(Feature::AboutPeriod, |row| overlaps[row] * WHOLE / 2);
        found.fill(Feature::OtherDay, |row| flag(overlaps[row] == 0 && speaks_of_days(row)));
        let is_relative = |period: &Period| matches!(period, Period::Relative(_));
        found.fill(Feature::Dated, |row| {
            flag(
                self.is_said_in(places[row], is_relative)
                    || self.overlap(places[row], is_relative) > 0,
            )
        });
        found.is_dated = found.column(Feature::Dated as usize).iter().any(|&value| value > 0);
    }
}
