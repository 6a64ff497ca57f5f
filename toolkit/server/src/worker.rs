//! The one thread that judges. What is waiting when it looks shares a commit.

use crate::refusal::{busy, failed, unrecorded};
use slotwise_corpus::CorpusRoot;
use slotwise_jobs::internal::corpus_root;
use slotwise_ledger::{Answer, Ledger, Offer};
use slotwise_serve::Reply;
use tokio::sync::{mpsc, oneshot};

/// If one commit took every waiting client, nothing would be received while it ran.
const MAX_GROUP: usize = 16;

/// A recorded verdict, and the root of the corpus that it was reached on.
type Judged = (Answer, CorpusRoot);

pub(crate) struct Worker(mpsc::Sender<(Offer, oneshot::Sender<Reply<Judged>>)>);

fn judge(
    ledger: &mut Ledger,
    offers: Vec<Offer>,
    per_miner: Option<u32>,
) -> Reply<Vec<Reply<Judged>>> {
    let corpus_root = corpus_root(ledger.snapshot().map_err(failed)?);
    let rulings = ledger.take(offers, false, per_miner).map_err(failed)?.into_iter();
    Ok(rulings
        .map(|ruling| ruling.map(|answer| (answer, corpus_root)).map_err(unrecorded))
        .collect())
}

impl Worker {
    /// The work is for a thread of its own, and ends when the worker is dropped.
    pub(crate) fn new(
        mut ledger: Ledger,
        per_miner: Option<u32>,
        room: usize,
    ) -> (Self, impl FnOnce() + Send) {
        let (sender, mut jobs) = mpsc::channel(room);
        (Self(sender), move || {
            let mut waiting = Vec::new();
            while jobs.blocking_recv_many(&mut waiting, MAX_GROUP) > 0 {
                let (offers, replies): (Vec<_>, Vec<_>) = waiting.drain(..).unzip();
                let outcomes = judge(&mut ledger, offers, per_miner)
                    .unwrap_or_else(|refusal| vec![Err(refusal); replies.len()]);
                // A client that has gone will get the same verdict when it asks again.
                for (reply, outcome) in replies.into_iter().zip(outcomes) {
                    _ = reply.send(outcome);
                }
            }
        })
    }

    pub(crate) async fn submit(&self, offer: Offer) -> Reply<Judged> {
        let (reply, answer) = oneshot::channel();
        self.0.try_send((offer, reply)).map_err(|_| busy())?;
        answer.await.map_err(|_| busy())?
    }
}
