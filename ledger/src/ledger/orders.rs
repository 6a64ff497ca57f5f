//! What an operator orders, with a reason that is published.

use super::Ledger;
use crate::error::invalid;
use crate::{Event, Forgetting, Result, Status, without_quotations};

const MAX_REASON_BYTES: usize = 4096;

impl Ledger {
    /// Withholds a memory from every reader, in this epoch and all later ones. The state does not
    /// change. Forgetting it again changes nothing. The reason is published, so any quotation of a
    /// forgotten memory is taken out of it.
    pub fn forget(&mut self, id: &str, reason: &str) -> Result<Status> {
        if reason.trim().is_empty() || reason.len() > MAX_REASON_BYTES {
            return Err(invalid(format!("give a reason, of at most {MAX_REASON_BYTES} bytes")));
        }
        let opening = self.snapshot()?.opening().clone();
        let corpus = self.corpus(&opening)?;
        self.transact(|ledger| {
            let mut live = ledger.take_live_epoch()?;
            if !live.forgotten.contains_key(id) {
                if corpus.find(id).is_none() {
                    return Err(invalid(format!(
                        "the epoch's corpus has no memory with the id {id:?}"
                    )));
                }
                let ids = live.forgotten.keys().map(String::as_str).chain([id]);
                let texts = ids.filter_map(|id| Some(corpus.memories()[corpus.find(id)?].text()));
                let reason =
                    texts.fold(reason.to_owned(), |kept, text| without_quotations(&kept, text));
                let order = Forgetting { epoch: live.opening.epoch, id: id.to_owned(), reason };
                ledger.append(&mut live, Event::Forget(order), None)?;
            }
            let status = live.status();
            Ok((live, status))
        })
    }
}
