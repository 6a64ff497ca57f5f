//! A patch on its way into a ledger, and why it may not get there.

use crate::{EntryHash, Signature, Submission};
use slotwise_shards::Address;
use slotwise_state::{Code, Patch, PatchHash};

/// The text that a miner signs with EIP-191 to submit a patch.
pub fn submission_message(ledger: EntryHash, epoch: u64, patch: PatchHash) -> String {
    format!("slotwise submission\nledger {ledger}\nepoch {epoch}\npatch {patch}")
}

/// The text that a miner signs with EIP-191 to read from a contest's server.
pub fn reading_message(ledger: EntryHash, epoch: u64) -> String {
    format!("slotwise read\nledger {ledger}\nepoch {epoch}")
}

/// A miner's patch. If it has a signature, that has been checked.
#[derive(Debug, Clone)]
pub struct Offer {
    pub(crate) miner: Address,
    pub(crate) patch: Patch,
    /// With the epoch that it was made for.
    pub(crate) signed: Option<(u64, Signature)>,
    pub(crate) is_open: bool,
}

impl Offer {
    pub fn new(miner: Address, patch: Patch) -> Self {
        Self { miner, patch, signed: None, is_open: false }
    }

    /// Marks it as sent to a server that lets anyone in, so that its contest is not shared out.
    #[must_use]
    pub fn from_anyone(self) -> Self {
        Self { is_open: true, ..self }
    }

    /// `None` unless the miner signed this patch for this ledger and epoch.
    pub fn signed(&self, ledger: EntryHash, epoch: u64, signature: Signature) -> Option<Self> {
        let message = submission_message(ledger, epoch, self.patch.hash());
        (signature.signer(message.as_bytes()) == Some(self.miner))
            .then(|| Self { signed: Some((epoch, signature)), ..self.clone() })
    }
}

/// Why an offer was not recorded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unrecorded {
    /// It does not apply, and the epoch is a contest or has recorded its share of those.
    Inapplicable(Code),
    EpochFull,
    MinerFull,
    /// It was signed for an earlier epoch.
    Late,
    /// The same bytes were accepted in this epoch, and reverted.
    Reverted,
    /// The same bytes were in a candidate that has been started again.
    Replaced,
}

impl Unrecorded {
    /// Each reason that is no code of a gate.
    pub const BARS: [Self; 5] =
        [Self::EpochFull, Self::MinerFull, Self::Late, Self::Reverted, Self::Replaced];

    pub const fn code(self) -> &'static str {
        match self {
            Self::Inapplicable(code) => code.as_str(),
            Self::EpochFull => "EPOCH_FULL",
            Self::MinerFull => "MINER_FULL",
            Self::Late => "SEALED",
            Self::Reverted => "REVERTED",
            Self::Replaced => "REPLACED",
        }
    }

    pub const fn cause(self) -> &'static str {
        match self {
            Self::Inapplicable(code) => code.cause(),
            Self::EpochFull => "the epoch has reached its cap on submissions",
            Self::MinerFull => "the miner has reached its cap on submissions in this epoch",
            Self::Late => "it was signed for an epoch that is sealed",
            Self::Reverted => "this patch was accepted before, and has been reverted",
            Self::Replaced => {
                "these bytes were in an earlier candidate; send the patch with another claimed delta"
            }
        }
    }
}

impl Submission {
    /// Whether any signature that it has is its miner's.
    pub(crate) fn signature_holds(&self, ledger: EntryHash) -> bool {
        self.signature.is_none_or(|signature| {
            let hash = self.withheld.or_else(|| Some(Patch::from_hex(&self.wire).ok()?.hash()));
            let message = hash.map(|hash| submission_message(ledger, self.epoch, hash));
            message.and_then(|message| signature.signer(message.as_bytes())) == Some(self.miner)
        })
    }
}
