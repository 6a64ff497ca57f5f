//! What a scope knows of one memory, apart from its words and its vector.

use super::dates::{Days, spoken_of};
use super::questions::{MARKS, only_asks};
use super::scope::NONE;
use super::terms;
use crate::cells::member_cell;
use crate::terms::hash;
use bytemuck::{Pod, Zeroable};
use slotwise_corpus::{Authority, Brief, Time};
use slotwise_state::MemoryId;

/// Earlier than any time.
const NO_TIME: i64 = i64::MIN;

/// One memory of a scope. Its index among them is its *place*.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Doc {
    pub(super) epoch: u64,
    seconds: i64,
    /// It settles nearly every tie.
    pub(super) start_of_id: [u64; 2],
    /// Where its pieces start in the scope's `words`, and how many distinct terms follow them.
    pub(super) start: u64,
    pub(super) distinct: u32,
    pub(super) number: u32,
    pub(super) cell: u32,
    /// The hash of the first term of its speaker's name, or 0.
    pub(super) speaker: u32,
    /// The places before and after it in its thread.
    pub(super) beside: [u32; 2],
    /// Which text it has, or none once it is removed; and the next more senior memory with the same.
    pub(super) text: u32,
    pub(super) senior_copy: u32,
    /// The days that it speaks of.
    pub(super) about: [Days; 2],
    year: i16,
    month: i8,
    day: i8,
    pub(super) authority: u8,
    only_asks: u8,
    holds_question: u8,
    is_question: u8,
}

impl Doc {
    /// With no words, neighbours or copies yet.
    pub(super) fn new(
        number: u32,
        id: MemoryId,
        memory: &Brief,
        speaker: Option<&str>,
        time: Option<Time>,
    ) -> Self {
        let start = u128::from_be_bytes(std::array::from_fn(|at| {
            memory.id.as_bytes().get(at).copied().unwrap_or(0)
        }));
        let (year, month, day) = time.map_or((0, 0, 0), |time| time.date);
        Self {
            epoch: memory.epoch,
            seconds: time.map_or(NO_TIME, |time| time.seconds),
            start_of_id: [(start >> 64) as u64, start as u64],
            start: 0,
            distinct: 0,
            number,
            cell: member_cell(id),
            speaker: speaker
                .and_then(|name| terms::terms(name).first().map(|term| hash(term)))
                .unwrap_or(0),
            beside: [NONE; 2],
            text: 0,
            senior_copy: NONE,
            about: time.map_or_else(Default::default, |time| {
                terms::with_pieces(memory.text, |words| spoken_of(words, time.date))
            }),
            year,
            month,
            day,
            authority: memory.authority as u8,
            only_asks: only_asks(memory.text).into(),
            holds_question: (memory.text.contains('?')
                || (!memory.text.is_ascii() && memory.text.contains(MARKS)))
            .into(),
            is_question: memory.text.trim_ascii_end().ends_with(MARKS).into(),
        }
    }

    /// What stands in the place of one that was removed.
    pub(super) fn removed(number: u32) -> Self {
        let blank = Self::zeroed();
        Self { number, seconds: NO_TIME, beside: [NONE; 2], text: NONE, senior_copy: NONE, ..blank }
    }

    #[inline]
    pub(super) fn is_removed(&self) -> bool {
        self.text == NONE
    }

    pub(super) fn authority(&self) -> Authority {
        Authority::ALL[usize::from(self.authority)]
    }

    pub(super) fn time(&self) -> Option<Time> {
        (self.seconds != NO_TIME)
            .then(|| Time::new(self.seconds, (self.year, self.month, self.day)))
    }

    pub(super) fn holds_question(&self) -> bool {
        self.holds_question != 0
    }

    pub(super) fn only_asks(&self) -> bool {
        self.only_asks != 0
    }

    pub(super) fn is_question(&self) -> bool {
        self.is_question != 0
    }

    /// Of two memories, the one with the greater age is the newer.
    pub(super) fn age(&self) -> (u64, i64) {
        (self.epoch, self.seconds)
    }
}
