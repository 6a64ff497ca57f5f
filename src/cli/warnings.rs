//! The library's warnings, on standard error.

use crate::cli::text::safe;
use std::io::Write;
use tracing::field::Field;
use tracing::{Event, Level, Metadata, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

struct Stderr;

impl<S: Subscriber> Layer<S> for Stderr {
    fn enabled(&self, metadata: &Metadata, _: Context<S>) -> bool {
        *metadata.level() <= Level::WARN && metadata.target().starts_with("slotwise")
    }

    fn on_event(&self, event: &Event, _: Context<S>) {
        event.record(&mut |_: &Field, text: &dyn std::fmt::Debug| {
            _ = writeln!(std::io::stderr(), "warning: {}", safe(&format!("{text:?}")));
        });
    }
}

pub(crate) fn install() {
    // It fails only if there is one already.
    _ = tracing::subscriber::set_global_default(
        tracing_subscriber::Registry::default().with(Stderr),
    );
}
