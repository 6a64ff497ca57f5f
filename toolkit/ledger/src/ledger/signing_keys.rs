//! The validator's key, and changing it.

use super::Ledger;
use crate::error::invalid;
use crate::files::at;
use crate::{Error, Event, Handover, Result, SigningKey, Status};
use slotwise_shards::Address;

impl Ledger {
    /// The key of a ledger with no entries. An operator may have put one there.
    pub(super) fn first_key(&self) -> Result<SigningKey> {
        if !self.files.key().exists() {
            self.files
                .write(&self.files.key(), &SigningKey::new(crate::files::random()?)?.to_hex())?;
        }
        self.files.read_key(&self.files.key())
    }

    pub(super) fn key_of(&mut self, signer: Address) -> Result<&SigningKey> {
        let is_right = |key: &SigningKey| key.address() == signer;
        // The new key moves from the one file to the other, so they are read in that order.
        let pending = || self.files.read_key(&self.files.next_key()).ok().filter(is_right);
        let key = self.key.take().filter(is_right).or_else(pending);
        match key.map_or_else(|| self.files.read_key(&self.files.key()), Ok)? {
            key if is_right(&key) => Ok(self.key.insert(key)),
            _ => Err(Error::Damaged("validator.key is not the key that signed the ledger".into())),
        }
    }

    /// Hands the ledger over to another key, which it keeps in place of the old one. A server that
    /// is running takes it up.
    pub fn change_key(&mut self, new: &SigningKey) -> Result<Status> {
        let status = self.transact(|ledger| {
            let mut live = ledger.take_live_epoch()?;
            if new.address() == live.signer {
                return Err(invalid(format!("{} is already the ledger's key", live.signer)));
            }
            // An earlier change may have been cut short, with the live key in the file for the next.
            ledger.settle_key(live.signer)?;
            ledger.files.write(&ledger.files.next_key(), &new.to_hex())?;
            let consent = new.sign(&Handover::message(live.head));
            let handover = Handover { epoch: live.opening.epoch, signer: new.address(), consent };
            ledger.append(&mut live, Event::Rekey(handover), None)?;
            let status = live.status();
            Ok((live, status))
        })?;
        self.transact(|ledger| {
            let live = ledger.take_live_epoch()?;
            ledger.settle_key(live.signer).map(|()| (live, status))
        })
    }

    /// Leaves the signer's key in `validator.key`, and no other. It needs the write lock.
    fn settle_key(&mut self, signer: Address) -> Result<()> {
        let key = self.key_of(signer)?.to_hex();
        let next = self.files.next_key();
        if next.exists() {
            self.files.write(&self.files.key(), &key)?;
            std::fs::remove_file(&next).map_err(at(&next))?;
        }
        Ok(())
    }
}
