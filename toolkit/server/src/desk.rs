//! Reading the ledger without holding up a submission: on another thread, and costly reads in turn.

use crate::refusal::busy;
use axum::body::Bytes;
use slotwise_corpus::ContentRoot;
use slotwise_ledger::Ledger;
use slotwise_serve::Reply;
use std::time::{Duration, Instant};
use tokio::sync::{Mutex, mpsc, oneshot};

/// A lane rests this many times as long as it has worked, within bounds.
const RESTS: u32 = 3;
const SHORTEST_REST: Duration = Duration::from_millis(1);
const LONGEST_REST: Duration = Duration::from_millis(200);
/// About what it costs to send a byte.
const NANOS_A_BYTE: u64 = 1;

/// What the reading thread holds.
pub(crate) struct Shelf {
    pub(crate) ledger: Ledger,
    /// The corpus that was last asked for, which may have taken many files to assemble.
    pub(crate) corpus: Option<(ContentRoot, Bytes)>,
}

type Job = Box<dyn FnOnce(&mut Shelf) + Send>;

pub(crate) struct Desk(mpsc::Sender<Job>);

impl Desk {
    /// The work is for a thread of its own, and ends when the desk is dropped.
    pub(crate) fn new(ledger: Ledger, room: usize) -> (Self, impl FnOnce() + Send) {
        let (sender, mut jobs) = mpsc::channel::<Job>(room);
        let mut shelf = Shelf { ledger, corpus: None };
        (Self(sender), move || {
            std::iter::from_fn(|| jobs.blocking_recv()).for_each(|job| job(&mut shelf))
        })
    }

    pub(crate) async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&mut Shelf) -> Reply<T> + Send + 'static,
    ) -> Reply<T> {
        let (reply, answer) = oneshot::channel();
        self.0.try_send(Box::new(move |shelf| _ = reply.send(read(shelf)))).map_err(|_| busy())?;
        answer.await.map_err(|_| busy())?
    }
}

/// Requests that go one at a time, so that however many there are, they take a fixed share of a
/// processor.
#[derive(Default)]
pub(crate) struct Lane(Mutex<()>);

impl Lane {
    /// `size` gives the bytes that will be sent for the result.
    pub(crate) async fn pass<T>(
        &self,
        work: impl Future<Output = T>,
        size: impl FnOnce(&T) -> usize,
    ) -> T {
        let _turn = self.0.lock().await;
        let started = Instant::now();
        let result = work.await;
        let cost = started.elapsed() + Duration::from_nanos(NANOS_A_BYTE * size(&result) as u64);
        tokio::time::sleep((RESTS * cost).clamp(SHORTEST_REST, LONGEST_REST)).await;
        result
    }
}
