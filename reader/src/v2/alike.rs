//! The earlier memories that are most like a new one, at a cost that does not grow with the scope.
//! It is no part of the rules: no score depends on it.

use super::dot::Widened;
use super::index::RankIndex;
use super::ranker::Ranker;
use super::terms::is_unspaced_or_emoji;

/// The rarest terms that are followed, and the newest holders of each.
const TERMS: usize = 6;
const HOLDERS: usize = 8;
/// The newest memories whose vectors are compared.
const RECENT: usize = 768;

/// How alike two memories are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Likeness {
    pub number: usize,
    /// Telling terms: in both, and in the one that has more.
    pub shared: usize,
    pub most: usize,
    /// In 1,024ths; 0 without vectors.
    pub cosine: i16,
}

/// In a script without spaces, texts on any two subjects share single characters.
fn is_one_character(term: &str) -> bool {
    term.chars().nth(1).is_none() && is_unspaced_or_emoji(term).0
}

impl RankIndex {
    /// The numbers of the memories that hold a term, in any scope.
    pub fn numbers_holding(&self, term: &str) -> impl Iterator<Item = usize> {
        self.scopes().flat_map(move |scope| {
            scope
                .postings_of(scope.vocabulary.by_term(term))
                .iter()
                .map(|posting| scope.docs[posting.0 as usize].number as usize)
        })
    }

    /// Those that share a rare term with this memory, and recent ones with at least this cosine.
    pub fn alike(&self, number: usize, ranker: &Ranker, least_cosine: i16) -> Vec<Likeness> {
        let (scope, place) = self.home(number);
        let telling = |place| {
            scope
                .distinct(place)
                .iter()
                .copied()
                .filter(|&term| ranker.is_telling(scope.vocabulary.hashes[term as usize]))
                .filter(|&term| !is_one_character(scope.vocabulary.term(term)))
        };
        let mut own = Vec::from_iter(telling(place));
        let count = |term: u32| scope.postings.len_of(term as usize);
        own.sort_unstable_by_key(|&term| (count(term), scope.vocabulary.term(term)));
        let holders = own.iter().filter(|&&term| count(term) > 1).take(TERMS).map(|&term| {
            let newest = count(term).saturating_sub(HOLDERS + 1)..count(term);
            scope.postings.part(term as usize, newest)
        });
        let mut places =
            Vec::from_iter(holders.flat_map(|holders| holders.iter().map(|holder| holder.0)));
        own.sort_unstable();

        let vector = (scope.stride > 0).then(|| Widened::new(scope.vector(place)));
        let cosines = |places: &[u32]| {
            vector.as_ref().map_or_else(Vec::new, |own| scope.cosines(own, places))
        };
        let earlier = (0..place).rev().filter(|&other| !scope.docs[other as usize].is_removed());
        let recent = Vec::from_iter(earlier.take(if vector.is_some() { RECENT } else { 0 }));
        places.extend(
            recent
                .iter()
                .zip(cosines(&recent))
                .filter(|near| near.1 >= least_cosine)
                .map(|near| *near.0)
                .take(TERMS * HOLDERS),
        );
        places.retain(|&other| other != place);
        places.sort_unstable();
        places.dedup();
        let cosines = cosines(&places).into_iter().chain(std::iter::repeat(0));
        let likeness = |(&other, cosine): (&u32, i16)| {
            let (all, shared) = telling(other).fold((0, 0), |(all, shared), term| {
                (all + 1, shared + usize::from(own.binary_search(&term).is_ok()))
            });
            Likeness {
                number: scope.docs[other as usize].number as usize,
                shared,
                most: own.len().max(all),
                cosine,
            }
        };
        places.iter().zip(cosines).map(likeness).collect()
    }
}
