//! Costly requests go one at a time, with rests between them, so that submissions keep a core.

use std::time::{Duration, Instant};
use tokio::sync::Mutex;

/// After a request, the next waits for this multiple of its run time, within the bounds below.
const RESTS: u32 = 3;
const SHORTEST_REST: Duration = Duration::from_millis(1);
const LONGEST_REST: Duration = Duration::from_millis(200);
/// About what it costs to send a byte.
const NANOS_A_BYTE: u64 = 1;

/// Requests that go one at a time, so that however many there are, they take a fixed share of a
/// processor.
#[derive(Default)]
pub(crate) struct Throttle(Mutex<()>);

impl Throttle {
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
