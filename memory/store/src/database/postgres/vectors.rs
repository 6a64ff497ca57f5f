//! The rows of the vectors. The next model's are those of the next generation.

use super::{AT_LENGTH, Postgres, bytes, cell, count, hash_at, text};
use crate::Result;
use crate::change::Hash;
use crate::database::chain::is_blank;
use crate::database::vectors::{KeptVector, Vectors, Waiting, purpose_of};

impl Vectors for Postgres {
    fn generation(&self) -> Result<u32> {
        let known = self.known.borrow().as_ref().and_then(|known| known.generation);
        known.map_or_else(|| count(&self.ask_one(sql!("SELECT generation FROM @slotwise"))?, 0), Ok)
    }

    fn is_next(&self, model: &str) -> Result<bool> {
        let query = "SELECT next_model IS NOT DISTINCT FROM $1 FROM @slotwise";
        cell(&self.ask_one(sql!(query, bytes(model)))?, 0)
    }

    fn set_next(&self, model: &str) -> Result<()> {
        let afresh = sql!(
            "WITH gone AS (DELETE FROM @vectors WHERE generation > (SELECT generation FROM @slotwise))
            UPDATE @slotwise SET next_model = $1",
            bytes(model)
        );
        self.ask_within(AT_LENGTH, afresh).map(drop)
    }

    fn waiting(&self, after: i64, most: usize) -> Result<Vec<Waiting>> {
        let query = "SELECT number, scope, place, text, change, salt, (
                SELECT true FROM @vectors WHERE scope = change.scope AND place = change.place
                    AND generation > (SELECT generation FROM @slotwise) LIMIT 1
            ) IS NOT NULL FROM @changes AS change WHERE number > $1 ORDER BY number LIMIT $2";
        let mut waiting = Vec::new();
        let page = |after, most| sql!(query, after, most);
        self.pages(after, page, |found| {
            let needs_none = is_blank(cell(found, 5)?) || cell(found, 6)?;
            if !needs_none && let Some(purpose) = purpose_of(cell(found, 4)?)? {
                let (row, scope, place) = (cell(found, 0)?, text(found, 1)?, count(found, 2)?);
                waiting.push(Waiting { row, scope, place, text: text(found, 3)?, purpose });
            }
            Ok(waiting.len() < most)
        })?;
        Ok(waiting)
    }

    fn add_next(&self, scope: &str, place: u32, vector: &[u8], checksum: Hash) -> Result<()> {
        self.send(sql!(
            "INSERT INTO @vectors SELECT scope, place, (SELECT generation + 1 FROM @slotwise), $3, $4
            FROM @changes WHERE scope = $1 AND place = $2 AND salt != $5 ON CONFLICT DO NOTHING",
            bytes(scope),
            i64::from(place),
            vector.to_vec(),
            checksum.to_vec(),
            vec![0_u8; 16]
        ))
    }

    fn finish_reembedding(&self) -> Result<()> {
        self.know(|known| known.generation = None);
        let finish = sql!(
            "WITH gone AS (DELETE FROM @vectors WHERE generation <= (SELECT generation FROM @slotwise))
            UPDATE @slotwise SET generation = generation + 1, next_model = NULL"
        );
        self.ask_within(AT_LENGTH, finish).map(drop)
    }

    fn vectors(&self, scope: &str, each: &mut dyn FnMut(KeptVector) -> Result<()>) -> Result<()> {
        let query = "SELECT place, vector, checksum,
                (SELECT salt FROM @changes WHERE scope = $1 AND place = kept.place)
            FROM @vectors AS kept WHERE scope = $1 AND place > $2 AND generation = $4
            ORDER BY place LIMIT $3";
        let present = i64::from(self.generation()?);
        [present, present + 1].into_iter().try_for_each(|generation| {
            let page = |after, most| sql!(query, bytes(scope), after, most, generation);
            self.pages(-1, page, |row| {
                let (place, vector, checksum) = (count(row, 0)?, cell(row, 1)?, hash_at(row, 2)?);
                let is_erased = cell::<Option<_>>(row, 3)?.is_none_or(is_blank);
                each(KeptVector { place, vector, checksum, is_erased }).map(|()| true)
            })
        })
    }
}
