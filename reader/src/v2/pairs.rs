//! Compares each of the best candidates with the few that are most like it: is one a rewording of
//! the other, or might the newer replace the older?

use super::Edition;
use super::cues::{Cue, SHORT_TERMS};
use super::doc::Doc;
use super::features::{Candidates, Feature, ONE, flag, share};
use super::likeness::{Leaders, opening};
use super::link::{Link, LinkInputs};
use super::seeds::Survey;
use super::typical::Typical;

/// How many candidates each leader is compared with.
const NEAREST: usize = 6;

/// Two rows, the senior first, and how alike they are.
struct Pair {
    rows: [usize; 2],
    lift: i64,
    spread: i64,
    /// For each, the share of its terms that are telling and in both, by rarity.
    shared: [i64; 2],
}

/// What the comparisons find, by row.
pub(super) struct Compared {
    pub(super) links: Vec<Link>,
    /// The kinds of cue of each row that was compared.
    pub(super) cues: Vec<u8>,
    pub(super) is_reworded: Vec<bool>,
}

/// A short memory that is compared.
struct Side<'a> {
    doc: &'a Doc,
    sequence: &'a [u32],
    cues: u8,
}

impl Survey<'_> {
    /// A leader, with each of the short candidates that are most like it.
    fn pairs_of(
        &self,
        leader: usize,
        cosines: Option<&Vec<i16>>,
        short: &[usize],
        places: &[u32],
    ) -> Vec<Pair> {
        let (scope, ranker) = (self.scope, &self.reading.bound.ranker);
        let terms = scope.distinct(places[leader]).iter().copied();
        let telling = Vec::from_iter(
            terms.filter(|&term| ranker.is_telling(scope.vocabulary.hashes[term as usize])),
        );
        let typical = cosines
            .map(|all| Typical::of(&[&all[..leader], &all[leader + 1..]].concat(), Edition::V3));
        scope.counting(telling.into_iter(), |own| {
            let rarities = |row: usize| scope.rarities(places[row], own, 1);
            let likeness =
                |row: usize| cosines.map_or_else(|| rarities(row).0, |all| all[row].into());
            // The first of equals stays first.
            let mut nearest = Vec::<(i64, usize)>::with_capacity(NEAREST + 1);
            for &row in short.iter().filter(|&&row| row != leader) {
                let own = likeness(row);
                if nearest.get(NEAREST - 1).is_none_or(|last| own > last.0)
                    && (cosines.is_some() || own > 0)
                {
                    nearest.insert(nearest.partition_point(|other| other.0 >= own), (own, row));
                    nearest.truncate(NEAREST);
                }
            }
            let of_leader = rarities(leader).1;
            let pair = |(likeness, row): (i64, usize)| {
                let (shared, of_row) = rarities(row);
                let mut sides = [(leader, share(shared, of_leader)), (row, share(shared, of_row))];
                sides.sort_unstable();
                Pair {
                    rows: sides.map(|side| side.0),
                    shared: sides.map(|side| side.1),
                    lift: typical
                        .map_or(0, |typical| typical.lift(likeness as i16).clamp(0, ONE.into())),
                    spread: typical.map_or(0, |typical| {
                        typical.spread(likeness as i16).clamp(0, 2 * i64::from(ONE))
                    }),
                }
            };
            nearest.into_iter().map(pair).collect()
        })
    }

    /// Of two leaders that choose each other, the better one's measures count.
    fn pairs(&self, places: &[u32], leaders: &Leaders) -> Vec<Pair> {
        let is_short =
            |row: usize| self.scope.lengths[places[row] as usize] as usize <= SHORT_TERMS;
        let short = Vec::from_iter((0..places.len()).filter(|&row| is_short(row)));
        let mut pairs = Vec::with_capacity(leaders.rows.len() * NEAREST);
        for (at, &leader) in leaders.rows.iter().enumerate().filter(|leader| is_short(*leader.1)) {
            pairs.extend(self.pairs_of(leader, leaders.cosines.get(at), &short, places));
        }
        pairs.sort_by_key(|pair| pair.rows);
        pairs.dedup_by_key(|pair| pair.rows);
        pairs
    }

    fn side(&self, place: u32) -> Side<'_> {
        let cues = self.reading.bound.ranker.cues.in_text(self.scope.hashes(place));
        Side { doc: &self.scope.docs[place as usize], sequence: self.scope.sequence(place), cues }
    }

    /// Whether two say the same in the same words, apart from slight ones and filler.
    fn say_the_same(&self, a: &Side, b: &Side) -> bool {
        let ranker = &self.reading.bound.ranker;
        let counts = |term: &&u32| {
            let hash = self.scope.vocabulary.hashes[**term as usize];
            ranker.is_telling(hash) && !Cue::Filler.is_in(ranker.cues.of(hash))
        };
        let manner = |side: &Side| {
            (
                side.cues & !Cue::Filler.bit(),
                side.doc.speaker,
                side.doc.about,
                side.doc.holds_question(),
            )
        };
        let [own, other] = [a, b].map(|side| side.sequence.iter().filter(counts));
        manner(a) == manner(b) && own.clone().next().is_some() && own.eq(other)
    }

    /// Whether one frame has another subject and another value: "I live in Leeds", "Tom lives in York".
    fn are_parallel(&self, a: &[u32], b: &[u32]) -> bool {
        let ([a, a2, a3, ..], [b, b2, b3, ..], true) = (a, b, a.last() != b.last()) else {
            return false;
        };
        let ranker = &self.reading.bound.ranker;
        let firsts = [a, b].map(|&term| self.scope.vocabulary.hashes[term as usize]);
        a != b
            && (a2, a3) == (b2, b3)
            && firsts.iter().any(|&hash| ranker.is_telling(hash))
            && firsts.iter().all(|&hash| ranker.cues.of(hash) == 0)
    }

    /// A question or a weaker source replaces nothing, and another speaker only by saying so.
    fn may_replace(&self, old: &Side, new: &Side) -> bool {
        let speakers = [old.doc.speaker, new.doc.speaker];
        let is_others = !speakers.contains(&0) && speakers[0] != speakers[1];
        let numbers = [old, new].map(|side| side.doc.number as usize);
        new.doc.age() > old.doc.age()
            && new.doc.authority() >= old.doc.authority()
            && !(old.doc.only_asks() || new.doc.only_asks())
            && !self.are_parallel(old.sequence, new.sequence)
            && (!is_others || Cue::Change.is_in(new.cues))
            && self.reading.owner.is_none_or(|owner| owner.may_replace(numbers))
    }

    /// `asks` are the query's kinds of cue.
    pub(super) fn compare(
        &self,
        found: &Candidates,
        places: &[u32],
        leaders: &Leaders,
        asks: u8,
    ) -> Compared {
        let pairs = self.pairs(places, leaders);
        let mut sides = Vec::from_iter(places.iter().map(|_| None));
        for row in pairs.iter().flat_map(|pair| pair.rows) {
            sides[row].get_or_insert_with(|| self.side(places[row]));
        }
        let mut is_reworded = vec![false; places.len()];
        let mut linked = Vec::new();
        // For each row, the greatest lift of a pair in which it is the newer.
        let mut likest = vec![0; places.len()];
        for pair @ &Pair { rows: [senior, junior], .. } in &pairs {
            let (Some(a), Some(b)) = (&sides[senior], &sides[junior]) else { continue };
            if self.say_the_same(a, b) {
                is_reworded[junior] |=
                    found.get(Feature::Period, senior) >= found.get(Feature::Period, junior);
            } else if self.may_replace(b, a) {
                // Seniority puts first the one with more authority, and then the newer.
                likest[senior] = pair.lift.max(likest[senior]);
                linked.push((pair, b, a));
            }
        }
        let weights = self.reading.bound.ranker.link(found.has_vector);
        let link = |(pair, old, new): (&Pair, &Side, &Side)| {
            let [newer, older] = pair.rows;
            let lost = (found.get(Feature::Cover, older) - found.get(Feature::Cover, newer)).max(0);
            let inputs = inputs(pair, [likest[newer], lost.into()], [old, new], asks);
            Link { older, newer, inputs, root: weights.root(&inputs) }
        };
        let cues = sides.iter().map(|side| side.as_ref().map_or(0, |side| side.cues)).collect();
        Compared { links: linked.into_iter().map(link).collect(), cues, is_reworded }
    }
}

/// In the order of [`LINK_INPUTS`](super::LINK_INPUTS). `lost` is the cover that the newer lacks.
fn inputs(pair: &Pair, [likest, lost]: [i64; 2], [old, new]: [&Side; 2], asks: u8) -> LinkInputs {
    let [older, newer] = [old, new].map(|side| side.sequence.len() as i64);
    let inputs = [
        ONE.into(),
        pair.lift,
        pair.spread,
        pair.lift - likest,
        pair.shared[1],
        pair.shared[0],
        opening(old.sequence, new.sequence),
        flag(Cue::Change.is_in(new.cues)),
        flag(Cue::Addition.is_in(new.cues)),
        flag(Cue::Negation.is_in(new.cues ^ old.cues)),
        flag(Cue::Hedge.is_in(new.cues)),
        flag(new.doc.holds_question()),
        share(newer - older, newer + older),
        // The same sentence without the query's words is about something else.
        lost * pair.shared[0] * 4 / i64::from(ONE),
        flag(Cue::Several.is_in(asks)),
    ];
    inputs.map(|input| input.min(2 * i64::from(ONE)) as i16)
}
