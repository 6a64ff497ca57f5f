//! The cosines of a reading. In a large scope the signs of the vectors choose which are worked out.

use super::Edition;
use super::best::best;
use super::dot::{Backend, LANES, Signs, Widened, cosine};
use super::scope::Scope;
use super::seeds::Survey;
use super::typical::Typical;

/// A scope with more memories is large.
const LARGE: usize = 16_384;
const SHORTLIST: usize = 1024;
/// The cosine of a memory that is not on the shortlist.
const UNKNOWN: i16 = i16::MIN;
/// How many newer memories each of the best brings with it.
const SEQUELS: usize = 2;

impl Scope {
    pub(super) fn is_large(&self) -> bool {
        self.count() > LARGE
    }

    fn signs_of(&self, place: u32) -> &[u64] {
        let words = self.stride / LANES;
        &self.signs[place as usize * words..(place as usize + 1) * words]
    }
}

impl Survey<'_> {
    pub(super) fn compare_vectors(&mut self, vector: &Widened) {
        let (scope, edition) = (self.scope, self.reading.bound.spec().edition);
        let size = scope.docs.len();
        if edition >= Edition::V3 && scope.is_large() {
            let rows = scope.signs.all().chunks_exact(scope.stride / LANES);
            let shortlist =
                self.best(SHORTLIST, &Backend::fastest().agreements(&vector.signs(), rows), 0);
            self.cosines = vec![UNKNOWN; size];
            self.learn_cosines(&shortlist);
            self.typical = Typical::of(&scope.cosines(vector, scope.sample.all()), edition);
            self.shortlist = Some(shortlist);
        } else {
            let mut dots = Vec::with_capacity(size);
            Backend::fastest().dots(vector, scope.vectors(), |dot| dots.push(dot));
            let each = dots.into_iter().zip(scope.inverse_lengths.all());
            self.cosines.reserve(size + 1);
            self.cosines.extend(each.map(|(dot, &own)| cosine(dot, vector.inverse_length, own)));
            self.typical = if scope.count() == size {
                Typical::of(&self.cosines, edition)
            } else {
                let held = self.cosines.iter().zip(scope.docs.all());
                let held = held.filter(|(_, doc)| !doc.is_removed()).map(|(&cosine, _)| cosine);
                Typical::of(&Vec::from_iter(held), edition)
            };
        }
        self.cosines.push(0);
    }

    pub(super) fn learn_cosines(&mut self, places: &[u32]) {
        let Some(vector) = &self.query.vector else { return };
        for (&place, cosine) in places.iter().zip(self.scope.cosines(vector, places)) {
            self.cosines[place as usize] = cosine.max(self.cosines[place as usize]);
        }
    }

    /// For each of these memories, the newer ones whose signs are most like its own. News is often worded
    /// more like the fact that it changes than like the question, though it does lean that way.
    pub(super) fn sequels(&self, firsts: &[u32]) -> Vec<u32> {
        let scope = self.scope;
        if self.cosines.is_empty() || !scope.has_ages() {
            return Vec::new();
        }
        let least = self.typical.leaning();
        let leans = |&place: &u32| self.cosines[place as usize] >= least;
        let among = match &self.shortlist {
            Some(places) => Vec::from_iter(places.iter().copied().filter(leans)),
            None => Vec::from_iter((0..scope.docs.len() as u32).filter(leans)),
        };
        let sequels = |&first: &u32| {
            let age = scope.docs[first as usize].age();
            let newer = Vec::from_iter(
                among.iter().copied().filter(|&place| scope.docs[place as usize].age() > age),
            );
            let own = Signs::all(scope.signs_of(first));
            let agreements = Backend::fastest()
                .agreements(&own, newer.iter().map(|&place| scope.signs_of(place)));
            let stands = |at| self.stands_for_its_text(newer[at as usize]);
            let seniority = |a, b| scope.seniority(newer[a as usize], newer[b as usize]);
            best(SEQUELS, &agreements, 0, stands, seniority)
                .into_iter()
                .map(move |at| newer[at as usize])
        };
        let distinct =
            firsts.iter().enumerate().filter(|(at, first)| !firsts[..*at].contains(first));
        distinct.flat_map(|(_, first)| sequels(first)).collect()
    }
}
