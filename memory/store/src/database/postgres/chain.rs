//! The rows of the chains.

use super::{AT_LENGTH, Postgres, bytes, cell, count, hash_at, text};
use crate::Result;
use crate::change::{Hash, hash, random};
use crate::database::chain::{Chains, Head, Row, is_blank};

/// A range of places, and a lookup for each vector, leave the planner no slow choice.
const ROWS: &str = "SELECT place, change, seal, hash, salt, text, details, bytes, vector, checksum
    FROM @changes AS change LEFT JOIN LATERAL (
        SELECT vector, checksum FROM @vectors WHERE scope = $1 AND place = change.place
            AND generation = (SELECT generation FROM @slotwise) LIMIT 1
    ) AS present ON true
    WHERE scope = $1 AND place > $2 AND place <= $2 + $3 ORDER BY place";

impl Chains for Postgres {
    /// Whoever asks for a head asks for the generation next, so one statement has both.
    fn head(&self, scope: &str) -> Result<Head> {
        let known = self.known.borrow().as_ref().and_then(|known| known.head.clone());
        if let Some((_, head)) = known.filter(|(name, _)| name == scope) {
            return Ok(head);
        }
        let row = self.ask_one(sql!(
            "SELECT generation, count, hash FROM @slotwise LEFT JOIN @heads ON scope = $1",
            bytes(scope)
        ))?;
        let generation = count(&row, 0)?;
        let head = match cell::<Option<i64>>(&row, 1)? {
            Some(_) => Head { count: count(&row, 1)?, hash: hash_at(&row, 2)? },
            None => Head::default(),
        };
        self.know(|known| {
            (known.head, known.generation) = (Some((scope.to_owned(), head)), Some(generation));
        });
        Ok(head)
    }

    fn set_head(&self, scope: &str, head: Head) -> Result<()> {
        self.know(|known| known.head = None);
        self.send(sql!(
            "INSERT INTO @heads VALUES ($1, $2, $3) ON CONFLICT (scope) DO UPDATE SET count = $2, hash = $3",
            bytes(scope),
            i64::from(head.count),
            head.hash.to_vec()
        ))
    }

    fn rows(&self, scope: &str, from: u32, each: &mut dyn FnMut(Row) -> Result<()>) -> Result<()> {
        let page = |after, most| sql!(ROWS, bytes(scope), after, most);
        self.pages(i64::from(from) - 1, page, |row| {
            let mut cells = [&[][..]; 7];
            for (at, found) in cells.iter_mut().enumerate() {
                *found = cell(row, at + 1)?;
            }
            let (place, vector, checksum) = (cell(row, 0)?, cell(row, 8)?, cell(row, 9)?);
            each(Row { place, cells, vector, checksum }).map(|()| true)
        })
    }

    fn insert(&self, scope: &str, place: u32, cells: [&[u8]; 7]) -> Result<()> {
        let [change, seal, hash, salt, text, details, rest] = cells.map(<[u8]>::to_vec);
        self.send(sql!(
            "INSERT INTO @changes VALUES (DEFAULT, $1, $2, $3, $4, $5, $6, $7, $8, $9)",
            bytes(scope),
            i64::from(place),
            change,
            seal,
            hash,
            salt,
            text,
            details,
            rest
        ))
    }

    fn text_bytes(&self, scope: &str, place: usize) -> Result<usize> {
        let query = "SELECT length(text)::bigint FROM @changes WHERE scope = $1 AND place = $2";
        Ok(count(&self.ask_one(sql!(query, bytes(scope), place as i64))?, 0)? as usize)
    }

    fn blank(&self, scope: &str, place: usize) -> Result<()> {
        self.send(sql!(
            "WITH gone AS (DELETE FROM @vectors WHERE scope = $1 AND place = $2)
            UPDATE @changes SET salt = $3, text = decode(repeat('00', length(text)), 'hex'),
                details = '', bytes = '' WHERE scope = $1 AND place = $2",
            bytes(scope),
            place as i64,
            vec![0_u8; 16]
        ))
    }

    fn is_blank(&self, scope: &str, place: usize) -> Result<bool> {
        let rows = self.ask(sql!(
            "SELECT salt || text || details || bytes FROM @changes WHERE scope = $1 AND place = $2
                AND NOT EXISTS (SELECT FROM @vectors WHERE scope = $1 AND place = $2)",
            bytes(scope),
            place as i64
        ))?;
        rows.first().map_or(Ok(false), |row| cell(row, 0).map(is_blank))
    }

    fn blank_details(&self, scope: &str, place: usize) -> Result<Hash> {
        let salt = random::<16>()?;
        let row = self.ask_one(sql!(
            "UPDATE @changes SET salt = $3, details = '' WHERE scope = $1 AND place = $2
            RETURNING text, bytes",
            bytes(scope),
            place as i64,
            salt.to_vec()
        ))?;
        Ok(hash(&[&salt, cell(&row, 0)?, &[], cell(&row, 1)?]))
    }

    fn hashes(&self, each: &mut dyn FnMut(Hash)) -> Result<()> {
        let query = "SELECT number, hash FROM @changes WHERE number > $1 ORDER BY number LIMIT $2";
        let page = |after, most| sql!(query, after, most);
        self.pages(0, page, |row| hash_at(row, 1).map(&mut *each).map(|()| true))
    }

    fn scopes(&self) -> Result<Vec<String>> {
        self.names(
            "SELECT scope FROM @heads UNION SELECT scope FROM @changes WHERE scope IS NOT NULL ORDER BY 1",
        )
    }

    fn chains(&self) -> Result<Vec<String>> {
        self.names("SELECT scope FROM @heads UNION SELECT scope FROM @notes ORDER BY 1")
    }

    fn erase_chain(&self, scope: &str) -> Result<()> {
        self.know(|known| known.head = None);
        let erase = sql!(
            "WITH head AS (DELETE FROM @heads WHERE scope = $1),
                notes AS (DELETE FROM @notes WHERE scope = $1),
                vectors AS (DELETE FROM @vectors WHERE scope = $1)
            UPDATE @changes SET scope = NULL, change = '', seal = '', salt = $2, text = '', details = '',
                bytes = '' WHERE scope = $1",
            bytes(scope),
            vec![0_u8; 16]
        );
        self.ask_within(AT_LENGTH, erase).map(drop)
    }
}

impl Postgres {
    fn names(&self, query: &'static str) -> Result<Vec<String>> {
        self.ask_within(AT_LENGTH, sql!(query))?.iter().map(|row| text(row, 0)).collect()
    }
}
