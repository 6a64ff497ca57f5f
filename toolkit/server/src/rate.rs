//! A limit on each miner's submissions a second, with a second's worth of burst.

use slotwise_shards::Address;
use std::collections::HashMap;
use std::time::{Duration, Instant};

pub(crate) struct Limiter {
    /// Between two submissions; `None` for no limit.
    interval: Option<Duration>,
    /// When each miner's past submissions will have been paid for.
    paid_up: HashMap<Address, Instant>,
    sweep_at: usize,
}

impl Limiter {
    pub(crate) fn new(per_second: u32) -> Self {
        Self {
            interval: Duration::from_secs(1).checked_div(per_second),
            paid_up: HashMap::new(),
            sweep_at: 1024,
        }
    }

    pub(crate) fn admits(&mut self, miner: Address, now: Instant) -> bool {
        let Some(interval) = self.interval else { return true };
        if self.paid_up.len() >= self.sweep_at {
            self.paid_up.retain(|_, paid_up| *paid_up > now);
            self.sweep_at = 1024 + 2 * self.paid_up.len();
        }
        let paid_up = self.paid_up.entry(miner).or_insert(now);
        let next = now.max(*paid_up) + interval;
        let admitted = next <= now + Duration::from_secs(1);
        if admitted {
            *paid_up = next;
        }
        admitted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_miner_gets_a_burst_and_then_its_rate() {
        let mut limiter = Limiter::new(4);
        let start = Instant::now();
        let mut admitted = |miner, millis| {
            (0..10)
                .filter(|_| {
                    limiter.admits(Address::new([miner; 20]), start + Duration::from_millis(millis))
                })
                .count()
        };
        assert_eq!(
            [admitted(1, 0), admitted(2, 0), admitted(1, 500), admitted(1, 9000)],
            [4, 4, 2, 4]
        );
    }
}
