//! The server's events as lines of JSON.

use serde_json::{Map, Value};
use std::time::SystemTime;
use tracing::field::{Field, Visit};
use tracing::{Event, Level, Metadata, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

/// Gives each event to a function. A field with no value is null, so every request's line has the
/// same keys.
struct JsonLines<F>(F);

pub fn to(log: impl Fn(String) + Send + Sync + 'static) -> tracing::Dispatch {
    tracing::Dispatch::new(tracing_subscriber::Registry::default().with(JsonLines(log)))
}

struct Fields(Map<String, Value>);

impl Visit for Fields {
    fn record_u64(&mut self, field: &Field, value: u64) {
        self.0.insert(field.name().into(), value.into());
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.0.insert(field.name().into(), value.into());
    }

    fn record_debug(&mut self, field: &Field, value: &dyn std::fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}

impl<S: Subscriber, F: Fn(String) + 'static> Layer<S> for JsonLines<F> {
    fn enabled(&self, metadata: &Metadata, _: Context<S>) -> bool {
        metadata.target().starts_with("slotwise")
    }

    fn on_event(&self, event: &Event, _: Context<S>) {
        let mut fields =
            Fields(event.fields().map(|field| (field.name().into(), Value::Null)).collect());
        event.record(&mut fields);
        if let Some(message) = fields.0.remove("message") {
            let key = if *event.metadata().level() <= Level::WARN { "warning" } else { "event" };
            fields.0.insert(key.into(), message);
        }
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        fields.0.insert("time_ms".into(), (now.as_millis() as u64).into());
        (self.0)(Value::from(fields.0).to_string());
    }
}
