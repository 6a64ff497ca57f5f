//! Each scope's chain of changes.
//!
//! A row is only ever appended, or blanked at the same length. SQLite then never moves one, and so
//! leaves no copy of a text in a page's free space.

use super::Database;
use crate::Result;
use crate::change::{Change, Content, Details, Hash, hash, random};
use crate::error::{damaged, invalid};
use rusqlite::{OptionalExtension, Row};
use std::collections::{BTreeMap, BTreeSet};

const AS_WRITTEN: &str = "SELECT change, seal, hash, salt, text, details, bytes, place FROM changes
    WHERE scope = ? AND place >= ? ORDER BY place";
/// With the vectors of the store's present model.
const AS_READ: &str = "SELECT change, seal, hash, salt, text, details, coalesce(vector, bytes), place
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

fn link([change, _, _, salt, text, details, bytes]: [&[u8]; 7]) -> Result<Link> {
    let unreadable = || damaged("a change cannot be read; `verify` says which");
    let content = || {
        let details = if details.is_empty() {
            Details::default()
        } else {
            serde_json::from_slice(details).ok()?
        };
        Some(Content {
            text: str::from_utf8(text).ok()?.to_owned(),
            details,
            bytes: bytes.to_vec(),
        })
    };
    Ok(Link {
        change: serde_json::from_slice(change).map_err(|_| unreadable())?,
        content: (!is_blank(salt)).then(|| content().ok_or_else(unreadable)).transpose()?,
    })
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

    /// `query` is [`AS_WRITTEN`] or [`AS_READ`].
    fn rows(
        &self,
        query: &str,
        scope: &str,
        first: u32,
        mut each: impl FnMut(u32, [&[u8]; 7]) -> Result<()>,
    ) -> Result<()> {
        let mut statement = self.connection.prepare_cached(query)?;
        let mut rows = statement.query((scope, first))?;
        while let Some(row) = rows.next()? {
            each(row.get(7)?, cells(row)?)?;
        }
        Ok(())
    }

    /// Each link from this place on.
    pub(crate) fn links(
        &self,
        scope: &str,
        first: u32,
        mut each: impl FnMut(Link) -> Result<()>,
    ) -> Result<()> {
        self.rows(AS_READ, scope, first, |_, cells| each(link(cells)?))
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

    pub(crate) fn blank(&self, scope: &str, place: usize) -> Result<()> {
        let mut statement = self.connection.prepare_cached(
            "UPDATE changes SET salt = zeroblob(16), text = CAST(zeroblob(octet_length(text)) AS TEXT),
                details = CAST(zeroblob(octet_length(details)) AS TEXT), bytes = zeroblob(length(bytes))
            WHERE scope = ? AND place = ?",
        )?;
        statement.execute((scope, place as i64))?;
        self.blank_vectors(scope, place)
    }

    /// Recomputes a chain, and gives its length. Just the rows that a change erases must be blank.
    pub(crate) fn check_chain(&self, scope: &str) -> Result<u32> {
        let mut head = Head::default();
        let mut blank = BTreeMap::new();
        let mut ordered = BTreeSet::new();
        let fault = |place: u32, what: &str| {
            damaged(format!("change {place} of the scope {scope:?} {what}"))
        };
        self.rows(
            AS_WRITTEN,
            scope,
            0,
            |place, cells @ [change, seal, stated, salt, text, details, bytes]| {
                let content = [salt, text, details, bytes];
                let next = head.then(scope, change, seal);
                if place != head.count || next.hash != stated {
                    return Err(fault(head.count, "is missing or was altered"));
                }
                let is_sealed = hash(&content) == seal;
                if !is_sealed && !content.into_iter().all(is_blank) {
                    return Err(fault(place, "does not have the text that was written"));
                }
                let Link { change, content } = link(cells)?;
                // An import brings tombstones that never had a content here.
                blank.extend(content.is_none().then_some((change.id, (place, is_sealed))));
                ordered.extend(change.erases);
                head = next;
                Ok(())
            },
        )?;
        if let Some((_, &(place, _))) =
            blank.iter().find(|(id, (_, is_sealed))| !is_sealed && !ordered.contains(*id))
        {
            return Err(fault(place, "was blanked, and no change says so"));
        } else if !ordered.iter().all(|id| blank.contains_key(id)) {
            return Err(damaged(format!(
                "something that was erased from the scope {scope:?} is back"
            )));
        } else if head != self.head(scope)?
            || head.count == 0 && self.scopes()?.iter().any(|known| known == scope)
        {
            return Err(fault(head.count, "is missing, or the chain's head was altered"));
        }
        self.check_vectors(scope).map(|()| head.count)
    }

    pub(crate) fn scopes(&self) -> Result<Vec<String>> {
        let mut query = self
            .connection
            .prepare_cached("SELECT scope FROM heads UNION SELECT scope FROM changes")?;
        Ok(query.query_map((), |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
    }
}
