//! The places of changes, by name and by what they have in common.

use bytemuck::{Pod, Zeroable};
use siphasher::sip128::{Hasher128, SipHasher13};
use slotwise_columns::{Column, Keeper, Kept, Lists, Table, kept};
use std::hash::{BuildHasher, Hasher, RandomState};

type Digest = [u8; 16];
const NONE: u32 = u32::MAX;

/// It stands for one change.
#[derive(Clone, Copy)]
pub(super) enum Name {
    Id,
    KeyHash,
    /// The name of a step that the proxy took.
    Step,
}

/// Any number of changes may share it, and each has at most one of either kind.
#[derive(Clone, Copy)]
pub(super) enum Trait {
    /// A memory's, apart from case and spacing.
    Text,
    /// A turn's or a request's.
    Thread,
}

/// The changes that calls go through without a search.
#[derive(Clone, Copy)]
pub(crate) enum Category {
    Constraint,
    Share,
    Proxied,
    Bound,
    Pin,
    Echoed,
    Learned,
    /// It erases something, or is a forgetting.
    Erasing,
    /// A reason, a query or any other text that is neither a memory nor a request.
    Remark,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Member {
    digest: Digest,
    earlier: u32,
}

/// Each group is a list of places, from the newest.
#[derive(Default)]
struct Groups {
    newest: Table,
    by_place: Column<Member>,
}

kept!(Groups { newest, by_place });

impl Groups {
    fn places(&self, digest: Digest) -> impl Iterator<Item = u32> {
        let earlier = |&place: &u32| Some(self.by_place[place as usize].earlier);
        std::iter::successors(self.newest.get(&digest), move |it| {
            earlier(it).filter(|&it| it != NONE)
        })
    }

    /// Makes `next` the one that follows the places after `place` in a group, and gives the one that did.
    fn relink(&mut self, digest: Digest, place: u32, next: u32) -> u32 {
        match self.places(digest).take_while(|&other| other > place).last() {
            Some(later) => std::mem::replace(&mut self.by_place[later as usize].earlier, next),
            None if next == NONE => {
                self.newest.remove(&digest);
                place
            }
            None => self.newest.insert(digest, next).unwrap_or(NONE),
        }
    }

    fn join(&mut self, place: u32, digest: Digest) {
        let earlier = self.relink(digest, place, place);
        self.by_place[place as usize] = Member { digest, earlier };
    }

    fn leave(&mut self, place: u32) {
        let Member { digest, earlier } = self.by_place[place as usize];
        if digest != Digest::default() {
            self.relink(digest, place, earlier);
            self.by_place[place as usize] = Member::zeroed();
        }
    }
}

pub(super) struct Lookup {
    /// It is random, so that no one can make two names with one hash.
    seed: [u64; 2],
    names: Table,
    traits: [Groups; 2],
    categories: Lists<u32>,
}

impl Default for Lookup {
    fn default() -> Self {
        let seed = [0, 1].map(|part| RandomState::new().hash_one(part));
        let categories = Lists::Apart(vec![Vec::new(); Category::Remark as usize + 1]);
        Self { seed, names: Table::default(), traits: Default::default(), categories }
    }
}

impl Lookup {
    fn digest(&self, kind: u8, text: &str) -> Digest {
        let mut hasher = SipHasher13::new_with_keys(self.seed[0], self.seed[1]);
        hasher.write(text.as_bytes());
        hasher.write(&[kind]);
        hasher.finish128().as_bytes()
    }

    pub(super) fn named(&self, kind: Name, name: &str) -> Option<usize> {
        self.names.get(&self.digest(kind as u8, name)).map(|place| place as usize)
    }

    pub(super) fn name(&mut self, place: usize, kind: Name, name: &str) {
        self.names.insert(self.digest(kind as u8, name), place as u32);
    }

    /// The newest first.
    pub(super) fn having(&self, kind: Trait, value: &str) -> impl Iterator<Item = usize> + use<'_> {
        self.traits[kind as usize].places(self.digest(0, value)).map(|place| place as usize)
    }

    /// Makes room for the next change.
    pub(super) fn add_place(&mut self) {
        self.traits.iter_mut().for_each(|groups| groups.by_place.push(Member::zeroed()));
    }

    /// With `None`, nothing is left of the value that it had.
    pub(super) fn set(&mut self, place: usize, kind: Trait, value: Option<&str>) {
        let digest = value.map(|value| self.digest(0, value));
        let groups = &mut self.traits[kind as usize];
        groups.leave(place as u32);
        if let Some(digest) = digest {
            groups.join(place as u32, digest);
        }
    }

    pub(super) fn in_category(&self, category: Category) -> &[u32] {
        &self.categories[category as usize]
    }

    pub(super) fn add_to(&mut self, place: usize, category: Category) {
        self.categories.push(category as usize, place as u32);
    }
}

impl Kept for Lookup {
    fn keep(&mut self, keeper: &mut Keeper) {
        keeper.value(&mut self.seed);
        self.names.keep(keeper);
        self.traits.iter_mut().for_each(|groups| groups.keep(keeper));
        self.categories.keep(keeper);
    }
}
