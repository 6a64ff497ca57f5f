//! The candidates and their neighbours, each with a small index so that it is measured once.

use super::seeds::Survey;

/// The index of a memory that is absent or not nearby. The candidate in row `r` has index `r + 1`.
pub(super) const NOT_NEARBY: usize = 0;

pub(super) struct Nearby {
    /// By place.
    index_of: Vec<u16>,
    /// By index.
    places: Vec<u32>,
    /// For each candidate, the indices of its four neighbours.
    pub(super) around: Vec<[usize; 4]>,
}

impl Nearby {
    pub(super) fn new(survey: &Survey, candidates: &[u32]) -> Self {
        let absent = survey.scope.docs.len() as u32;
        let mut index_of = vec![0; absent as usize + 1];
        let mut places = Vec::with_capacity(256);
        places.push(absent);
        let mut index = |place: u32| {
            if index_of[place as usize] == 0 && place != absent {
                index_of[place as usize] = places.len() as u16;
                places.push(place);
            }
            usize::from(index_of[place as usize])
        };
        for &place in candidates.iter() {
            _ = index(place);
        }
        let around = candidates.iter().map(|&place| {
            let [a, b, c, d] = survey.neighbours(place);
            [index(a), index(b), index(c), index(d)]
        });
        Self { around: around.collect(), index_of, places }
    }

    pub(super) fn count(&self) -> usize {
        self.places.len()
    }

    /// The candidates and their neighbours.
    pub(super) fn places(&self) -> &[u32] {
        &self.places[1..]
    }

    pub(super) fn index_of(&self, place: u32) -> usize {
        self.index_of[place as usize].into()
    }

    pub(super) fn place_at(&self, index: usize) -> u32 {
        self.places[index]
    }

    /// A value for each index, which is 0 for [`NOT_NEARBY`].
    pub(super) fn measure(&self, value: impl Fn(usize) -> i64) -> Vec<i64> {
        [0].into_iter().chain(self.places[1..].iter().map(|&place| value(place as usize))).collect()
    }
}
