//! Each scope's chain of changes: how it is sealed and checked, wherever its rows lie.

use super::{Database, vectors};
use crate::Result;
use crate::change::{Change, Content, Details, Event, Hash, hash, hex, random};
use crate::error::{damaged, invalid};
use std::collections::{BTreeMap, BTreeSet};

/// The end of a chain.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Head {
    pub(crate) count: u32,
    pub(crate) hash: Hash,
}

impl Head {
    /// The seal is a salted hash of the content, so the chain still holds when that is erased.
    fn then(self, scope: &str, change: &[u8], seal: &[u8]) -> Self {
        Self { count: self.count + 1, hash: hash(&[&self.hash, scope.as_bytes(), change, seal]) }
    }
}

#[derive(Clone)]
pub(crate) struct Link {
    pub(crate) change: Change,
    /// `None` once it is erased.
    pub(crate) content: Option<Content>,
}

/// A change as it is kept.
pub(crate) struct Row<'a> {
    pub(super) place: i64,
    /// The change, seal and hash; then the salt, text, details and bytes.
    pub(super) cells: [&'a [u8]; 7],
    /// The vector of the store's present model, if that is not the one that was written.
    pub(super) vector: Option<&'a [u8]>,
    /// That vector's.
    pub(super) checksum: Option<&'a [u8]>,
}

/// The rows of the chains. Whoever changes one holds the write lock.
pub(crate) trait Chains {
    fn head(&self, scope: &str) -> Result<Head>;

    fn set_head(&self, scope: &str, head: Head) -> Result<()>;

    /// A chain's rows from this place on, in order.
    fn rows(&self, scope: &str, from: u32, each: &mut dyn FnMut(Row) -> Result<()>) -> Result<()>;

    /// `cells` are as in a [`Row`].
    fn insert(&self, scope: &str, place: u32, cells: [&[u8]; 7]) -> Result<()>;

    /// The length of a change's text, which blanking keeps.
    fn text_bytes(&self, scope: &str, place: usize) -> Result<usize>;

    /// Overwrites a row's salt, text, details, bytes and vectors with zeros.
    fn blank(&self, scope: &str, place: usize) -> Result<()>;

    /// Whether there is such a row, and all that [`Chains::blank`] overwrites is zeros.
    fn is_blank(&self, scope: &str, place: usize) -> Result<bool>;

    /// Blanks a row's details and leaves its text. Gives its new seal. The salt is new too, or the
    /// old seal would confirm a guess at them.
    fn blank_details(&self, scope: &str, place: usize) -> Result<Hash>;

    /// The hash of every change of every chain, in the order of writing.
    fn hashes(&self, each: &mut dyn FnMut(Hash)) -> Result<()>;

    /// The names of the chains that have a head or a row.
    fn scopes(&self) -> Result<Vec<String>>;

    /// The names of the chains that have a head, and of the scopes that have only traces or receipts.
    fn chains(&self) -> Result<Vec<String>>;

    /// Erases a whole chain, with its notes and its name. Its hashes stay.
    fn erase_chain(&self, scope: &str) -> Result<()>;
}

pub(super) fn is_blank(cell: &[u8]) -> bool {
    cell.iter().all(|&byte| byte == 0)
}

/// `None` if it cannot be read.
pub(super) fn content(text: &[u8], details: &[u8], bytes: &[u8]) -> Option<Content> {
    let details = if is_blank(details) {
        Details::default()
    } else {
        serde_json::from_slice(details).ok()?
    };
    Some(Content { text: str::from_utf8(text).ok()?.to_owned(), details, bytes: bytes.to_vec() })
}

/// What a reading of a chain found.
#[derive(Default)]
pub(crate) struct Reading {
    pub(crate) head: Head,
    /// The changes whose contents are not as they were sealed, by id: the place, and the hash that
    /// they have. A later change may account for one, by erasing it or sealing it anew.
    unsealed: BTreeMap<String, (u32, Option<Hash>)>,
}

impl Reading {
    /// The ids of the changes whose contents are damaged.
    pub(crate) fn damaged(self) -> impl Iterator<Item = String> {
        self.unsealed.into_keys()
    }

    fn account_for(&mut self, change: &Change) {
        for id in &change.erases {
            if self.unsealed.get(id).is_some_and(|(_, actual)| actual.is_none()) {
                self.unsealed.remove(id);
            }
        }
        if let Event::Detached { memory, seal } = &change.event
            && let Some((_, Some(actual))) = self.unsealed.get(memory)
            && hex(actual) == *seal
        {
            self.unsealed.remove(memory);
        }
    }
}

fn fault(scope: &str, place: u32, what: &str) -> crate::Error {
    damaged(format!("change {place} of the scope {scope:?} {what}"))
}

impl Database {
    /// Each link after this head, checked against the chain. Whatever is made of them must be
    /// dropped if the reading names any as damaged.
    pub(crate) fn links(
        &self,
        scope: &str,
        after: Head,
        mut each: impl FnMut(Link) -> Result<()>,
    ) -> Result<Reading> {
        let mut reading = Reading { head: after, ..Reading::default() };
        self.rows(scope, after.count, &mut |row| {
            let [change, seal, stated, salt, text, details, bytes] = row.cells;
            let place = reading.head.count;
            reading.head = reading.head.then(scope, change, seal);
            if row.place != i64::from(place) || reading.head.hash != stated {
                return Err(fault(scope, place, "is missing or was altered"));
            }
            let change: Change = serde_json::from_slice(change)
                .map_err(|_| fault(scope, place, "needs a newer Slotwise"))?;
            reading.account_for(&change);

            let Row { vector, checksum, .. } = row;
            let is_erased = is_blank(salt);
            let actual = hash(&[salt, text, details, bytes]);
            let is_vector_sound = vector.is_none_or(|vector| {
                is_erased || checksum == Some(&vectors::checksum(scope, place, vector))
            });
            if actual != seal || !is_vector_sound {
                let is_all_blank = [salt, text, details, bytes].into_iter().all(is_blank);
                let found = if is_vector_sound { actual } else { Hash::default() };
                let found = (!is_all_blank).then_some(found);
                reading.unsealed.insert(change.id.clone(), (place, found));
            }
            let content = content(text, details, vector.unwrap_or(bytes)).filter(|_| !is_erased);
            each(Link { change, content })
        })?;
        if reading.head == self.head(scope)? {
            Ok(reading)
        } else {
            Err(fault(scope, reading.head.count, "is missing, or the chain's head was altered"))
        }
    }

    /// The whole chain, which must have no damage.
    pub(crate) fn all_links(
        &self,
        scope: &str,
        each: impl FnMut(Link) -> Result<()>,
    ) -> Result<Head> {
        let reading = self.links(scope, Head::default(), each)?;
        match reading.unsealed.first_key_value() {
            None => Ok(reading.head),
            Some((_, (place, None))) => {
                Err(fault(scope, *place, "was blanked, and no change says so"))
            }
            Some((id, (place, _))) => Err(fault(
                scope,
                *place,
                &format!("({id:?}) does not have the text that was written"),
            )),
        }
    }

    /// Gives the new head, which the caller sets when it has appended all.
    pub(crate) fn append(
        &self,
        scope: &str,
        head: Head,
        Link { change, content }: &Link,
    ) -> Result<Head> {
        let salt = if content.is_some() { random::<16>()? } else { [0; 16] };
        let none = Content::default();
        let Content { text, details, bytes } = content.as_ref().unwrap_or(&none);
        let details = if *details == none.details {
            String::new()
        } else {
            serde_json::to_string(details).map_err(invalid)?
        };
        let change = serde_json::to_string(change).map_err(invalid)?;
        let seal = hash(&[&salt, text.as_bytes(), details.as_bytes(), bytes]);
        let next = head.then(scope, change.as_bytes(), &seal);
        let [change, text, details] = [&change, text, &details].map(String::as_bytes);
        self.insert(scope, head.count, [change, &seal, &next.hash, &salt, text, details, bytes])?;
        Ok(next)
    }

    /// Recomputes a chain, and gives its length. Just the rows that a change erases must be blank.
    pub(crate) fn check_chain(&self, scope: &str) -> Result<u32> {
        let mut blank = BTreeSet::new();
        let head = self.all_links(scope, |Link { change, content }| {
            if !change.erases.iter().all(|id| blank.contains(id)) {
                return Err(damaged(format!(
                    "something that was erased from the scope {scope:?} is back"
                )));
            }
            blank.extend(content.is_none().then_some(change.id));
            Ok(())
        })?;
        if head.count == 0 && self.scopes()?.iter().any(|known| known == scope) {
            return Err(fault(scope, 0, "is missing, or the chain's head was altered"));
        }
        self.check_vectors(scope).map(|()| head.count)
    }

    /// One hash over every change of the file, in the order of writing, and whether it ever was
    /// the earlier one.
    pub(crate) fn file_head(&self, earlier: Option<&str>) -> Result<(String, bool)> {
        let earlier = earlier.map(|head| slotwise_merkle::hex::decode(head).unwrap_or_default());
        let is_earlier = |head: &Hash| earlier.as_ref().is_none_or(|earlier| earlier == head);
        let mut head = Hash::default();
        let mut has_passed = is_earlier(&head);
        self.hashes(&mut |link| {
            head = hash(&[&head, &link]);
            has_passed |= is_earlier(&head);
        })?;
        Ok((slotwise_merkle::hex::encode(&head), has_passed))
    }
}
