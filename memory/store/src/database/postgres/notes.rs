//! The rows of the traces and receipts.

use super::{PAGE, Postgres, bytes, cell, text};
use crate::change::Hash;
use crate::database::notes::{KEPT, Notes, SideKind, SideRecord, checksum};
use crate::{Error, Result};
use std::time::Instant;

/// It is a transaction of its own, and does not wait for the disk. It gives no row if another note
/// took the place first.
const ADD: &str = "
    WITH next AS (SELECT 1 + coalesce(
        (SELECT place FROM @notes WHERE scope = $1 AND kind = $2 ORDER BY place DESC LIMIT 1), 0) AS place
    ), oldest AS (
        DELETE FROM @notes WHERE scope = $1 AND kind = $2 AND place = (SELECT place FROM next) - $6
    )
    INSERT INTO @notes SELECT $1, $2, place, $3, $4, $5 FROM next ON CONFLICT DO NOTHING
    RETURNING place, set_config('synchronous_commit', 'off', true)";

fn list(ids: &[String]) -> Vec<Vec<u8>> {
    ids.iter().map(|id| bytes(id)).collect()
}

/// It leaves out the place, which the server chooses.
fn checksum_of(scope: &str, kind: &str, about: &[Vec<u8>], note: &[u8]) -> Hash {
    let about = Vec::from_iter(about.iter().map(|id| String::from_utf8_lossy(id)));
    checksum(scope, kind, 0, &serde_json::json!(about).to_string(), note)
}

impl Postgres {
    /// Gives the note's place.
    pub(super) fn add_note(
        &self,
        SideRecord { scope, kind, about, bytes: note }: &SideRecord,
    ) -> Result<i64> {
        let (kind, about, started) = (kind.name(), list(about), Instant::now());
        let checksum = checksum_of(scope, kind, &about, note);
        // A lost session may have kept the note, so it is not simply sent again.
        let mut may_be_dead = self.is_untried.take();
        while started.elapsed() < self.server.limit() {
            let add =
                sql!(ADD, bytes(scope), kind, about.clone(), note.clone(), checksum.to_vec(), KEPT);
            let kept = match self.ask(add) {
                Err(Error::Unreachable(_)) if std::mem::take(&mut may_be_dead) => {
                    self.session.replace(self.server.connect()?);
                    self.ask(sql!(
                        "SELECT place FROM @notes WHERE scope = $1 AND kind = $2 AND checksum = $3",
                        bytes(scope),
                        kind,
                        checksum.to_vec()
                    ))?
                }
                // A taken place is an error where the server's default isolation is stricter.
                Err(Error::Busy) => Vec::new(),
                kept => kept?,
            };
            if let Some(row) = kept.first() {
                return cell(row, 0);
            }
        }
        Err(Error::Busy)
    }
}

impl Notes for Postgres {
    fn note(&self, scope: &str, kind: SideKind, place: i64) -> Result<Option<Vec<u8>>> {
        let query = "SELECT note FROM @notes WHERE scope = $1 AND kind = $2 AND place = $3";
        let rows = self.ask(sql!(query, bytes(scope), kind.name(), place))?;
        rows.first().map(|row| cell(row, 0)).transpose()
    }

    fn notes(&self, scope: &str, kind: SideKind) -> Result<Vec<Vec<u8>>> {
        let query = "SELECT note FROM @notes WHERE scope = $1 AND kind = $2 ORDER BY place DESC";
        self.ask(sql!(query, bytes(scope), kind.name()))?.iter().map(|row| cell(row, 0)).collect()
    }

    fn delete_traces(&self, scope: &str, about: Option<&[String]>) -> Result<()> {
        self.send(sql!(
            "DELETE FROM @notes WHERE scope = $1 AND kind = 'trace' AND ($2::bytea[] IS NULL OR EXISTS
                (SELECT FROM unnest(about) AS id WHERE id IN (SELECT unnest($2))))",
            bytes(scope),
            about.map(list)
        ))
    }

    fn scope_of_altered_note(&self) -> Result<Option<String>> {
        let mut after = (String::new(), String::new(), 0_i64);
        loop {
            let rows = self.ask(sql!(
                "SELECT scope, kind, place, about, note, checksum FROM @notes
                WHERE (scope, kind, place) > ($1, $2, $3) ORDER BY scope, kind, place LIMIT $4",
                bytes(&after.0),
                after.1.clone(),
                after.2,
                PAGE as i64
            ))?;
            for row in &rows {
                after = (text(row, 0)?, cell(row, 1)?, cell(row, 2)?);
                let actual =
                    checksum_of(&after.0, &after.1, &cell::<Vec<_>>(row, 3)?, cell(row, 4)?);
                if actual != cell::<&[u8]>(row, 5)? {
                    return Ok(Some(after.0));
                }
            }
            if rows.len() < PAGE {
                return Ok(None);
            }
        }
    }
}
