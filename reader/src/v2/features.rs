//! What the reader measures about a query and a memory. A feature's number is part of the rules.

use super::{Edition, Link};

/// One, as a feature's value.
pub const ONE: i32 = 1024;

/// `part / whole` in 1,024ths, rounded toward zero, or 0 if `whole` is.
#[inline]
pub(super) fn share(part: impl Into<i64>, whole: impl Into<i64>) -> i64 {
    (part.into() * i64::from(ONE)).checked_div(whole.into()).unwrap_or(0)
}

pub(super) fn flag(holds: bool) -> i64 {
    i64::from(holds) * i64::from(ONE)
}

/// Values that can be read at once from anywhere in a column.
pub(super) const RUN: usize = 16;

macro_rules! features {
    ($($variant:ident = $name:literal: $meaning:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Feature { $($variant,)* }

        impl Feature {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// For people.
            pub fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning,)* }
            }
        }
    };
}

features! {
    Match = "match": "BM25, over the mass",
    MatchOfBest = "match_of_best": "BM25, over the best candidate's",
    Cover = "cover": "holds the query's words",
    Phrase = "phrase": "has them side by side",
    Rarest = "rarest": "holds the query's weightiest word",
    WordRank = "word_rank": "its rank by words",
    Window = "window": "the words are near it in its thread",
    ThreadCover = "thread_cover": "the words are in its thread",
    ThreadMatch = "thread_match": "its thread's best match",
    ThreadCosine = "thread_cosine": "its thread's best likeness",
    ReplyMatch = "reply_match": "answers a question that matches",
    ReplyCosine = "reply_cosine": "answers a question that is alike",
    MatchBefore2 = "match_before_2": "the match two before it",
    MatchBefore = "match_before": "the match before it",
    MatchAfter = "match_after": "the match after it",
    MatchAfter2 = "match_after_2": "the match two after it",
    CosineBefore2 = "cosine_before_2": "the likeness two before it",
    CosineBefore = "cosine_before": "the likeness before it",
    CosineAfter = "cosine_after": "the likeness after it",
    CosineAfter2 = "cosine_after_2": "the likeness two after it",
    Cosine = "cosine": "is alike in meaning",
    CosineSpread = "cosine_spread": "is more alike than most",
    CosineGap = "cosine_gap": "is less alike than the likest",
    VectorRank = "vector_rank": "its rank by meaning",
    LoneMatch = "lone_match": "matches, and the query has no vector",
    LoneCosine = "lone_cosine": "is alike, and words find little",
    WordAgreement = "word_agreement": "shares words with the best others",
    VectorAgreement = "vector_agreement": "is like the best others",
    Speaker = "speaker": "the query names its speaker",
    Period = "period": "lies in a period that the query names",
    Restated = "restated": "a newer memory restates it",
    IsQuestion = "is_question": "is a question",
    HoldsQuestion = "holds_question": "holds a question",
    User = "user": "the user said it",
    Assistant = "assistant": "the assistant said it",
    BestMatch = "best_match": "the best candidate's match",
    BestCover = "best_cover": "the best candidate's cover",
    BestCosine = "best_cosine": "the best candidate's likeness",
    QueryLength = "query_length": "the query's length",
    InThread = "in_thread": "is in a thread",
    Length = "length": "its length",
    Early = "early": "is early in its thread",
    Recency = "recency": "its recency",
    Lift = "lift": "stands out in meaning",
    Foreign = "foreign": "the query is in words that no memory has",
    Strength = "strength": "is near the best",
    Outdated = "outdated": "a newer memory may replace it",
    Doubted = "doubted": "a newer memory is likely to replace it",
    Replaces = "replaces": "may replace a strong older memory",
    Inherits = "inherits": "takes the place of a stronger, older memory",
    OnlyAsks = "only_asks": "is nothing but a question",
    Continues = "continues": "carries on from a turn that matches",
    Later = "later": "is newer than the other strong ones",
    AsksPast = "asks_past": "its age, when the query asks about the past",
    AsksReplaced = "asks_replaced": "was replaced, and the query asks about the past",
    AsksLatest = "asks_latest": "is the newest that fits, and the query asks for the latest",
    Announces = "announces": "announces a change",
    Hedged = "hedged": "is a wish, a guess or a reminiscence",
    Heads = "heads": "is the newest of a series of restatements",
    Supplies = "supplies": "gives a date or a number, and the query asks for one",
    AboutPeriod = "about_period": "speaks of a period that the query names",
    OtherDay = "other_day": "speaks of other days than the query does",
    Dated = "dated": "was said in, or speaks of, the days of a relative date",
    Reworded = "reworded": "another memory says the same",
}

impl Feature {
    pub const COUNT: usize = Self::ALL.len();
    /// How far along a thread the four neighbours are, with their features.
    pub(super) const NEIGHBOURS: [(i32, Self, Self); 4] = [
        (-2, Self::MatchBefore2, Self::CosineBefore2),
        (-1, Self::MatchBefore, Self::CosineBefore),
        (1, Self::MatchAfter, Self::CosineAfter),
        (2, Self::MatchAfter2, Self::CosineAfter2),
    ];
}

/// Some of the features. A new one goes at the end of the list above, and so is in no released set.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FeatureSet(u64);

impl FeatureSet {
    /// This feature and all before it.
    pub const fn up_to(last: Feature) -> Self {
        Self(u64::MAX >> (63 - last as u32))
    }

    #[must_use]
    pub const fn with(self, feature: Feature) -> Self {
        Self(self.0 | 1 << feature as u32)
    }

    #[must_use]
    pub const fn without(self, feature: Feature) -> Self {
        Self(self.0 & !(1 << feature as u32))
    }

    /// Whether it has the feature with this number.
    pub fn has(self, feature: usize) -> bool {
        feature < Feature::COUNT && self.0 >> feature & 1 == 1
    }
}

/// The memories that compete for one query, the winner of any tie first, and their features.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Candidates {
    pub numbers: Vec<u32>,
    /// A column for each feature.
    values: Vec<i16>,
    /// What keys add to each row that they draw.
    pub pulls: Vec<(usize, i32)>,
    /// The same for bridges.
    pub bridged: Vec<(usize, i32)>,
    /// Whether a key that draws one stands for the whole query, which is then not UNKNOWN.
    pub is_taught: bool,
    /// Each restated row, and the row of the newer memory.
    pub(super) restaters: Vec<(usize, usize)>,
    /// The pairs of an older and a newer row that were compared.
    pub links: Vec<Link>,
    /// Whether some candidate is of the days that the query names, which is then not UNKNOWN.
    pub is_dated: bool,
    pub(super) has_vector: bool,
    pub(super) edition: Edition,
}

impl Candidates {
    pub(super) fn new(numbers: Vec<u32>, has_vector: bool) -> Self {
        Self {
            values: vec![0; numbers.len() * Feature::COUNT + RUN],
            numbers,
            has_vector,
            ..Self::default()
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    pub fn is_empty(&self) -> bool {
        self.numbers.is_empty()
    }

    pub fn has_vector(&self) -> bool {
        self.has_vector
    }

    /// Whether a row may rightly rank low for its own words: it only asks, or another candidate restates
    /// it, says the same or is likely to replace it.
    pub fn gives_way(&self, row: usize) -> bool {
        let value = |feature| self.get(feature, row);
        [Feature::Restated, Feature::Reworded, Feature::OnlyAsks]
            .into_iter()
            .any(|feature| value(feature) > 0)
            || value(Feature::Outdated) >= ONE / 2
    }

    /// The strongest link from a row to a newer one.
    pub fn replacer(&self, row: usize) -> Option<&Link> {
        self.links.iter().rev().filter(|link| link.older == row).max_by_key(|link| link.root)
    }

    pub fn row_of(&self, number: usize) -> Option<usize> {
        self.numbers.iter().position(|&found| found as usize == number)
    }

    #[inline]
    pub fn column(&self, feature: usize) -> &[i16] {
        &self.values[feature * self.len()..][..self.len()]
    }

    /// Those past the end of the column mean nothing.
    #[inline]
    pub(super) fn run(&self, feature: usize, first: usize) -> [i16; RUN] {
        *self.values[feature * self.len() + first..].first_chunk().unwrap_or(&[0; RUN])
    }

    #[inline]
    pub fn get(&self, feature: Feature, row: usize) -> i32 {
        self.column(feature as usize)[row].into()
    }

    /// Values are kept within four times [`ONE`].
    #[inline]
    pub(super) fn fill(&mut self, feature: Feature, mut value: impl FnMut(usize) -> i64) {
        let rows = self.len();
        let limit = 4 * i64::from(ONE);
        for (row, cell) in self.values[feature as usize * rows..][..rows].iter_mut().enumerate() {
            *cell = value(row).clamp(-limit, limit) as i16;
        }
    }
}
