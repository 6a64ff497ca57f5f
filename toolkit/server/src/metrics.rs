//! What `/metrics` shows. It holds no score, and no label that a client can choose.

use prometheus::core::Collector;
use prometheus::{
    Gauge, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, IntGauge, Opts, Registry,
    Result, TextEncoder,
};
use slotwise_ledger::Status;
use std::time::Duration;

pub(crate) use prometheus::TEXT_FORMAT;

const SECONDS: [f64; 9] = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0];

pub(crate) struct Metrics {
    registry: Registry,
    requests: IntCounterVec,
    durations: HistogramVec,
    submissions: IntCounterVec,
    pub(crate) schedule_failures: IntCounter,
    fresh_probes: IntGauge,
}

fn registered<C: Collector + Clone + 'static>(registry: &Registry, metric: Result<C>) -> Result<C> {
    metric.and_then(|metric| registry.register(Box::new(metric.clone())).map(|()| metric))
}

fn registry() -> Result<Registry> {
    Registry::new_custom(Some("slotwise".into()), None)
}

impl Metrics {
    pub(crate) fn new() -> Result<Self> {
        let registry = registry()?;
        let counters = |name, help, labels| {
            registered(&registry, IntCounterVec::new(Opts::new(name, help), labels))
        };
        let durations =
            HistogramOpts::new("http_request_duration_seconds", "How long replies took.")
                .buckets(SECONDS.into());
        Ok(Self {
            requests: counters(
                "http_requests_total",
                "Requests answered.",
                &["route", "status"][..],
            )?,
            submissions: counters(
                "submissions_total",
                "Submissions, by the code that the miner was told.",
                &["code"],
            )?,
            durations: registered(&registry, HistogramVec::new(durations, &["route"]))?,
            schedule_failures: registered(
                &registry,
                IntCounter::new(
                    "schedule_failures_total",
                    "Times that an epoch was due and could not be opened.",
                ),
            )?,
            fresh_probes: IntGauge::new(
                "pool_fresh_probes",
                "Probes of the pool that no epoch has used.",
            )?,
            registry,
        })
    }

    pub(crate) fn count(&self, route: &str, status: &str, code: Option<&str>, took: Duration) {
        self.requests.with_label_values(&[route, status]).inc();
        self.durations.with_label_values(&[route]).observe(took.as_secs_f64());
        if route == "submit" {
            self.submissions.with_label_values(&[code.unwrap_or("accepted")]).inc();
        }
    }

    /// Without a pool the gauge is absent, so that no alert takes it for a dry one.
    pub(crate) fn set_fresh_probes(&self, count: usize) {
        self.fresh_probes.set(count as i64);
        // It fails only if it is there already.
        _ = self.registry.register(Box::new(self.fresh_probes.clone()));
    }

    pub(crate) fn to_text(&self, live: &Status, entries: u64) -> Result<String> {
        let gauges = [
            ("ledger_entries", "Entries in the ledger.", Some(entries as f64)),
            (
                "forgotten_memories",
                "Memories that are withheld from readers.",
                Some(live.forgotten as f64),
            ),
            ("epoch", "The live epoch.", Some(live.epoch as f64)),
            ("epoch_sealed", "Whether it is sealed.", Some(u8::from(live.sealed).into())),
            (
                "epoch_opened_timestamp_seconds",
                "When it was opened.",
                live.opened_at_ms.map(|ms| ms as f64 / 1000.0),
            ),
            (
                "epoch_submissions",
                "Its submissions that count toward the cap; in a contest, of the miner with the most.",
                live.toward_cap.map(|count| count as f64),
            ),
            ("epoch_max_submissions", "Its cap.", live.max_submissions.map(f64::from)),
            (
                "epoch_candidates",
                "The candidates in its contest.",
                live.candidates.map(|count| count as f64),
            ),
            ("epoch_accepted_patches", "Its accepted patches.", Some(live.accepted as f64)),
            (
                "epoch_miners",
                "The miners that have submitted in it.",
                Some(live.miners.len() as f64),
            ),
        ];
        let now = registry()?;
        for (name, help, value) in
            gauges.into_iter().filter_map(|(name, help, value)| Some((name, help, value?)))
        {
            registered(&now, Gauge::new(name, help))?.set(value);
        }
        TextEncoder::new().encode_to_string(&[now.gather(), self.registry.gather()].concat())
    }
}
