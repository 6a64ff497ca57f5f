//! The candidates and their neighbours, numbered closely so that each is measured once.

use super::seeds::Survey;

/// The *seat* of a memory that is not nearby, or is absent. Candidates have the next ones in order.
pub(super) const NO_SEAT: usize = 0;

pub(super) struct Nearby {
    /// By place.
    seat_of: Vec<u16>,
    /// By seat.
    places: Vec<u32>,
    /// For each candidate, the seats of its four neighbours.
    pub(super) around: Vec<[usize; 4]>,
}

impl Nearby {
    pub(super) fn new(survey: &Survey, candidates: &[u32]) -> Self {
        let absent = survey.scope.docs.len() as u32;
        let (mut seat_of, mut places) = (vec![0; absent as usize + 1], Vec::with_capacity(256));
        places.push(absent);
        let mut seat = |place: u32| {
            if seat_of[place as usize] == 0 && place != absent {
                seat_of[place as usize] = places.len() as u16;
                places.push(place);
            }
            usize::from(seat_of[place as usize])
        };
        candidates.iter().for_each(|&place| _ = seat(place));
        let around = candidates.iter().map(|&place| {
            let [a, b, c, d] = survey.neighbours(place);
            [seat(a), seat(b), seat(c), seat(d)]
        });
        Self { around: around.collect(), seat_of, places }
    }

    pub(super) fn seats(&self) -> usize {
        self.places.len()
    }

    pub(super) fn seat_of(&self, place: u32) -> usize {
        self.seat_of[place as usize].into()
    }

    pub(super) fn place_at(&self, seat: usize) -> u32 {
        self.places[seat]
    }

    /// A value for each seat, which is 0 for [`NO_SEAT`].
    pub(super) fn measure(&self, value: impl Fn(usize) -> i64) -> Vec<i64> {
        [0].into_iter().chain(self.places[1..].iter().map(|&place| value(place as usize))).collect()
    }
}
