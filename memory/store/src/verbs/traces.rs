//! What a recall asked and returned, kept for its feedback.
//!
//! The file holds it encrypted, and the only key is the trace's id, which the caller has. So asking
//! about something that was forgotten does not write it back to the disk.

use crate::change::{hash, hex, random};
use crate::database::{Database, SideKind, SideRecord};
use crate::error::{invalid, not_found};
use crate::{Result, Scope};
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, Nonce, UnboundKey};
use serde::{Deserialize, Serialize};

/// In the id of a trace that found the file locked, and was written later. An agent's has none
/// either, since it would count the recalls of others.
const NO_PLACE: i64 = 0;

#[derive(Serialize, Deserialize)]
pub(super) struct Trace {
    pub(super) query: String,
    pub(super) returned: Vec<String>,
    /// Whether the same answer would be right on another day.
    pub(super) is_timeless: bool,
    /// How many changes the scope had.
    #[serde(default)]
    pub(super) changes: usize,
    /// For an answer, the id of its change; or nothing but this, if it was UNKNOWN and so has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) answer: Option<String>,
}

/// Each key seals one message, so one nonce will do.
fn cipher(secret: &str) -> Option<(LessSafeKey, Nonce)> {
    let key = UnboundKey::new(&CHACHA20_POLY1305, &hash(&[b"trace", secret.as_bytes()])).ok()?;
    Some((LessSafeKey::new(key), Nonce::assume_unique_for_key([0; 12])))
}

impl Scope {
    pub(super) fn keep_trace(&self, trace: &Trace) -> Result<String> {
        let secret = hex(&random::<12>()?);
        let mut note = serde_json::to_vec(trace).map_err(invalid)?;
        let sealed = cipher(&secret).and_then(|(key, nonce)| {
            key.seal_in_place_append_tag(nonce, Aad::from(&self.name), &mut note).ok()
        });
        sealed.ok_or_else(|| invalid("it cannot be encrypted"))?;
        let (scope, about) = (self.name.clone(), trace.returned.clone());
        let note = SideRecord { scope, kind: SideKind::Trace, about, bytes: note };
        let place = self.store.pool().keep(note)?.filter(|_| self.caller.is_owner());
        Ok(format!("t{}-{secret}", place.unwrap_or(NO_PLACE)))
    }

    pub(super) fn trace(&self, id: &str) -> Result<Trace> {
        let parts = id.strip_prefix('t').and_then(|rest| rest.split_once('-'));
        let (place, secret) = parts
            .and_then(|(place, secret)| Some((place.parse().ok()?, secret)))
            .ok_or_else(|| not_found("trace", id))?;
        let notes = if place == NO_PLACE {
            self.store.pool().keep_waiting_notes()?;
            self.store.with_database(|database| database.notes(&self.name, SideKind::Trace))?
        } else {
            let note = |database: &Database| database.note(&self.name, SideKind::Trace, place);
            Vec::from_iter(self.store.with_database(note)?)
        };
        let open = |mut note: Vec<u8>| {
            let (key, nonce) = cipher(secret)?;
            let plain = key.open_in_place(nonce, Aad::from(&self.name), &mut note).ok()?;
            serde_json::from_slice(plain).ok()
        };
        notes.into_iter().find_map(open).ok_or_else(|| not_found("trace", id))
    }
}
