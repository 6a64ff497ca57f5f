//! Reading the ledger without holding up a submission: on a thread of its own.

use crate::refusal::busy;
use axum::body::Bytes;
use slotwise_corpus::ContentRoot;
use slotwise_ledger::Ledger;
use slotwise_serve::Reply;

use tokio::sync::{mpsc, oneshot};

/// What the reading thread holds.
pub(crate) struct ReadState {
    pub(crate) ledger: Ledger,
    /// The corpus that was last asked for, which may have taken many files to assemble. It goes
    /// by its root and the count of forgotten memories.
    pub(crate) corpus: Option<((ContentRoot, usize), Bytes)>,
}

type Job = Box<dyn FnOnce(&mut ReadState) + Send>;

/// The way to hand a read to that thread.
pub(crate) struct ReadingThread(mpsc::Sender<Job>);

impl ReadingThread {
    /// The work is for a thread of its own, and ends when this is dropped.
    pub(crate) fn new(ledger: Ledger, room: usize) -> (Self, impl FnOnce() + Send) {
        let (sender, mut jobs) = mpsc::channel::<Job>(room);
        let mut held = ReadState { ledger, corpus: None };
        (Self(sender), move || {
            std::iter::from_fn(|| jobs.blocking_recv()).for_each(|job| job(&mut held))
        })
    }

    pub(crate) async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&mut ReadState) -> Reply<T> + Send + 'static,
    ) -> Reply<T> {
        let (reply, answer) = oneshot::channel();
        self.0.try_send(Box::new(move |held| _ = reply.send(read(held)))).map_err(|_| busy())?;
        answer.await.map_err(|_| busy())?
    }
}
