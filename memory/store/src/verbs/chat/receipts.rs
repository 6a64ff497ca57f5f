//! `receipts`.

use crate::database::{SideKind, SideRecord};
use crate::error::{damaged, invalid};
use crate::{Moment, Receipt, Result, Scope};
use serde::{Deserialize, Serialize};

/// One request's receipt.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KeptReceipt {
    pub time: Moment,
    /// Whether the request was in fact sent as it came.
    pub shadow: bool,
    #[serde(flatten)]
    pub receipt: Receipt,
}

/// What was saved. The totals are over every receipt that is kept, and are estimates.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Receipts {
    /// The newest first.
    pub receipts: Vec<KeptReceipt>,
    pub requests: usize,
    pub original_tokens: usize,
    /// Below zero if evidence added more than it replaced.
    pub saved_tokens: i64,
    /// What the requests in shadow would have saved.
    pub shadow_saved_tokens: i64,
}

impl Scope {
    /// The newest receipts of `compile` and the proxy, up to `limit`.
    pub fn receipts(&self, limit: usize) -> Result<Receipts> {
        if self.caller.agent.is_some() {
            self.require_owner("read the receipts")?;
        }
        let notes =
            self.store.with_database(|database| database.notes(&self.name, SideKind::Receipt))?;
        let all = notes
            .iter()
            .map(|note| serde_json::from_slice(note).map_err(damaged))
            .collect::<Result<Vec<KeptReceipt>>>()?;
        let saved = |shadow: bool| {
            let receipts =
                all.iter().filter(|kept| kept.shadow == shadow).map(|kept| &kept.receipt);
            receipts
                .map(|receipt| receipt.original_tokens as i64 - receipt.forwarded_tokens as i64)
                .sum()
        };
        Ok(Receipts {
            requests: all.len(),
            original_tokens: all.iter().map(|kept| kept.receipt.original_tokens).sum(),
            saved_tokens: saved(false),
            shadow_saved_tokens: saved(true),
            receipts: all.into_iter().take(limit).collect(),
        })
    }

    /// Records what was done to a request, or with `shadow` what would have been.
    pub fn keep_receipt(&self, receipt: &Receipt, shadow: bool) -> Result<()> {
        let bytes = serde_json::to_vec(&KeptReceipt {
            time: Moment::now(),
            shadow,
            receipt: receipt.clone(),
        })
        .map_err(invalid)?;
        let scope = self.name.clone();
        let note = SideRecord { scope, kind: SideKind::Receipt, about: Vec::new(), bytes };
        self.store.pool().keep(note).map(drop)
    }
}
