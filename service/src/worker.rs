//! The one thread that holds the ledger. What is waiting when it looks shares a commit.

use crate::rate::Limiter;
use crate::refusal::{Refusal, Reply};
use axum::http::StatusCode;
use slotwise_api::internal::corpus_root;
use slotwise_corpus::CorpusRoot;
use slotwise_ledger::{Answer, EntryHash, Ledger, Signature, submission_message};
use slotwise_shards::Address;
use slotwise_state::Patch;
use std::time::Instant;
use tokio::sync::{mpsc, oneshot};

/// If one commit took every waiting client, nothing would be received while it ran.
const MAX_GROUP: usize = 16;

pub(crate) struct Offer {
    pub(crate) miner: Address,
    pub(crate) patch: Patch,
    pub(crate) signature: Option<Signature>,
}

/// A recorded verdict, and the root of the corpus that it was reached on.
pub(crate) type Judged = (Answer, CorpusRoot);

pub(crate) enum Job {
    Read(Box<dyn FnOnce(&mut Ledger) + Send>),
    Submit(Offer, oneshot::Sender<Reply<Judged>>),
}

pub(crate) struct LedgerWorker {
    pub(crate) ledger: Ledger,
    pub(crate) ledger_id: EntryHash,
    pub(crate) require_signatures: bool,
    pub(crate) limiter: Limiter,
}

impl LedgerWorker {
    /// Works until every sender is gone.
    pub(crate) fn run(mut self, mut jobs: mpsc::Receiver<Job>) {
        let mut waiting = Vec::new();
        while jobs.blocking_recv_many(&mut waiting, MAX_GROUP) > 0 {
            let mut offers = Vec::new();
            for job in waiting.drain(..) {
                match job {
                    Job::Read(read) => read(&mut self.ledger),
                    Job::Submit(offer, reply) => offers.push((offer, reply)),
                }
            }
            let (offers, replies): (Vec<_>, Vec<_>) = offers.into_iter().unzip();
            let outcomes =
                self.submit(&offers).unwrap_or_else(|refusal| vec![Err(refusal); offers.len()]);
            // A client that has gone will get the same verdict when it asks again.
            replies.into_iter().zip(outcomes).for_each(|(reply, outcome)| _ = reply.send(outcome));
        }
    }

    /// The signature comes first, so that no one can use up another miner's rate.
    fn admit(&mut self, offer: &Offer, epoch: u64) -> Reply<slotwise_ledger::Offer> {
        let mut admitted = slotwise_ledger::Offer::new(offer.miner, offer.patch.clone());
        if self.require_signatures || offer.signature.is_some() {
            let signed = offer
                .signature
                .and_then(|signature| admitted.signed(self.ledger_id, epoch, signature));
            admitted = signed.ok_or_else(|| {
                let message = submission_message(self.ledger_id, epoch, offer.patch.hash());
                let hint = format!(
                    "x-signature must be {}'s EIP-191 signature of {message:?}",
                    offer.miner
                );
                Refusal::new(StatusCode::UNAUTHORIZED, "BAD_SIGNATURE", hint)
            })?;
        }
        let within_rate = self.limiter.admits(offer.miner, Instant::now());
        within_rate.then_some(admitted).ok_or_else(|| {
            Refusal::new(
                StatusCode::TOO_MANY_REQUESTS,
                "RATE_LIMITED",
                "too many submissions; wait a second",
            )
        })
    }

    fn submit(&mut self, offers: &[Offer]) -> Reply<Vec<Reply<Judged>>> {
        if offers.is_empty() {
            return Ok(Vec::new());
        }
        let live = self.ledger.snapshot()?;
        let (epoch, corpus_root) = (live.opening().epoch, corpus_root(live));
        let admitted = Vec::from_iter(offers.iter().map(|offer| self.admit(offer, epoch)));
        let taken = admitted.iter().flatten().cloned().collect();
        let mut rulings = self.ledger.take(taken, false, None)?.into_iter();
        let reply = |admitted: Reply<_>| match admitted {
            Ok(_) => {
                Some(rulings.next()?.map(|answer| (answer, corpus_root)).map_err(Refusal::from))
            }
            Err(refusal) => Some(Err(refusal)),
        };
        Ok(admitted.into_iter().filter_map(reply).collect())
    }
}
