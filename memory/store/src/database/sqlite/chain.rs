//! Each scope's chain of changes.
//!
//! A row is only ever appended, or blanked at the same length. SQLite then never moves one, and so
//! leaves no copy of a text in a page's free space.

use super::{Database, vectors};
use crate::Result;
use crate::change::{Change, Content, Details, Event, Hash, hash, hex, random};
use crate::error::{damaged, invalid};
use rusqlite::{OptionalExtension, Row};
use std::collections::{BTreeMap, BTreeSet};

/// With the vector of the store's present model, if that is not the one that was written.
const ROWS: &str = "SELECT change, seal, hash, salt, text, details, bytes, place, vector, checksum
    FROM changes LEFT JOIN vectors USING (scope, place) WHERE scope = ? AND place >= ? ORDER BY place";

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

pub(crate) struct Link {
    pub(crate) change: Change,
    /// `None` once it is erased.
    pub(crate) content: Option<Content>,
}

/// The change, seal and hash; then the salt, text, details and bytes.
fn cells<'r>(row: &'r Row) -> Result<[&'r [u8]; 7]> {
    let mut cells = [&[][..]; 7];
    for (at, cell) in cells.iter_mut().enumerate() {
        *cell = row.get_ref(at)?.as_bytes().map_err(damaged)?;
    }
    Ok(cells)
}

fn is_blank(cell: &[u8]) -> bool {
    cell.iter().all(|&byte| byte == 0)
}

/// `None` if it cannot be read.
fn content(text: &[u8], details: &[u8], bytes: &[u8]) -> Option<Content> {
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
    pub(crate) fn head(&self, scope: &str) -> Result<Head> {
        let mut query =
            self.connection.prepare_cached("SELECT count, hash FROM heads WHERE scope = ?")?;
        Ok(query
            .query_row([scope], |row| Ok(Head { count: row.get(0)?, hash: row.get(1)? }))
            .optional()?
            .unwrap_or_default())
    }

    pub(crate) fn set_head(&self, scope: &str, head: Head) -> Result<()> {
        let mut statement = self.connection.prepare_cached(
            "INSERT INTO heads VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET count = ?2, hash = ?3",
        )?;
        Ok(statement.execute((scope, head.count, head.hash)).map(drop)?)
    }

    /// Each link after this head, checked against the chain. Whatever is made of them must be
    /// dropped if the reading names any as damaged.
    pub(crate) fn links(
        &self,
        scope: &str,
        after: Head,
        mut each: impl FnMut(Link) -> Result<()>,
    ) -> Result<Reading> {
        let mut reading = Reading { head: after, ..Reading::default() };
        let mut statement = self.connection.prepare_cached(ROWS)?;
        let mut rows = statement.query((scope, after.count))?;
        while let Some(row) = rows.next()? {
            let [change, seal, stated, salt, text, details, bytes] = cells(row)?;
            let place = reading.head.count;
            reading.head = reading.head.then(scope, change, seal);
            if row.get::<_, i64>(7)? != i64::from(place) || reading.head.hash != stated {
                return Err(fault(scope, place, "is missing or was altered"));
            }
            let change: Change = serde_json::from_slice(change)
                .map_err(|_| fault(scope, place, "needs a newer Slotwise"))?;
            reading.account_for(&change);

            let optional = |at| row.get_ref(at)?.as_bytes_or_null().map_err(damaged);
            let (vector, checksum) = (optional(8)?, optional(9)?);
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
            each(Link { change, content })?;
        }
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
        let mut insert = self
            .connection
            .prepare_cached("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
        insert.execute((scope, head.count, change, seal, next.hash, salt, text, details, bytes))?;
        Ok(next)
    }

    /// The length of a change's text, which blanking keeps.
    pub(crate) fn text_bytes(&self, scope: &str, place: usize) -> Result<usize> {
        let mut query = self.connection.prepare_cached(
            "SELECT octet_length(text) FROM changes WHERE scope = ? AND place = ?",
        )?;
        Ok(query.query_row((scope, place as i64), |row| row.get::<_, u32>(0))? as usize)
    }

    pub(crate) fn blank(&self, scope: &str, place: usize) -> Result<()> {
        let mut statement = self.connection.prepare_cached(
            "UPDATE changes SET salt = zeroblob(16), text = CAST(zeroblob(octet_length(text)) AS TEXT),
                details = CAST(zeroblob(octet_length(details)) AS TEXT), bytes = zeroblob(length(bytes))
            WHERE scope = ? AND place = ?",
        )?;
        statement.execute((scope, place as i64))?;
        self.blank_vectors(scope, place)
    }

    /// Blanks a row's details and leaves its text. Gives its new seal. The salt is new too, or the
    /// old seal would confirm a guess at them.
    pub(crate) fn blank_details(&self, scope: &str, place: usize) -> Result<Hash> {
        let mut statement = self.connection.prepare_cached(
            "UPDATE changes SET salt = ?, details = CAST(zeroblob(octet_length(details)) AS TEXT)
            WHERE scope = ? AND place = ? RETURNING change, seal, hash, salt, text, details, bytes",
        )?;
        let mut rows = statement.query((random::<16>()?, scope, place as i64))?;
        let row = rows.next()?.ok_or_else(|| damaged("a change is missing"))?;
        Ok(hash(&cells(row)?[3..]))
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
        let mut query = self.connection.prepare("SELECT hash FROM changes ORDER BY rowid")?;
        let earlier = earlier.map(|head| slotwise_merkle::hex::decode(head).unwrap_or_default());
        let is_earlier = |head: &Hash| earlier.as_ref().is_none_or(|earlier| earlier == head);
        let mut head = Hash::default();
        let mut has_passed = is_earlier(&head);
        for link in query.query_map((), |row| row.get::<_, Hash>(0))? {
            head = hash(&[&head, &link?]);
            has_passed |= is_earlier(&head);
        }
        Ok((slotwise_merkle::hex::encode(&head), has_passed))
    }

    pub(crate) fn scopes(&self) -> Result<Vec<String>> {
        let mut query = self.connection.prepare_cached(
            "SELECT scope FROM heads UNION SELECT scope FROM changes WHERE typeof(scope) = 'text'",
        )?;
        Ok(query.query_map((), |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
    }
}
