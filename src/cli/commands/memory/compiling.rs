//! `slotwise memory compile` and `receipts`.

use crate::cli::context::{Conclusion, Context};
use crate::cli::store::{IfAbsent, ScopeArgs};
use crate::cli::text::{facts, known_facts, number, safe_json, signed, table};
use anyhow::{Context as _, Result};
use slotwise::Source;
use slotwise::internal::read_text;
use slotwise::memory::{Compiled, DEFAULT_BUDGET, Error, KeptReceipt};
use std::io::Write;
use std::path::PathBuf;

/// Put evidence in the place of a chat request's older exchanges
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise memory compile request.json --store memory.db")]
pub(crate) struct CompileArgs {
    /// A body for Chat Completions, Responses or Messages; or `-`
    request: PathBuf,
    /// The size to bring it down to
    #[arg(long, value_name = "TOKENS", default_value_t = DEFAULT_BUDGET)]
    budget: usize,
    #[command(flatten)]
    store: ScopeArgs,
}

impl CompileArgs {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let request = read_text(&self.request)?;
        let compiled = match self.store.open(IfAbsent::Fail) {
            Ok(scope) => scope.compile(&request, self.budget),
            Err(error) if error.downcast_ref().is_some_and(Error::is_outage) => {
                tracing::warn!("the request goes as it came: {error}");
                Compiled::passthrough(&request, error.to_string())
            }
            Err(error) => return Err(error),
        };
        let compiled = compiled.with_context(|| Source::from(&self.request).name())?;
        // In JSON these are only ever spacing.
        let on_one_line = |json: &str| safe_json(json.replace(['\n', '\r', '\t'], ""));
        if context.json {
            writeln!(context, "{}", on_one_line(&serde_json::to_string(&compiled)?))?;
            return Ok(Conclusion::Yes);
        }
        writeln!(context, "{}", on_one_line(compiled.request()))?;
        context.flush()?;
        let receipt = compiled.receipt;
        let summary = facts([
            ("what was done", receipt.why),
            ("messages removed", number(receipt.removed)),
            ("memories added", number(receipt.evidence.len())),
            (
                "tokens, estimated",
                format!(
                    "{} to {}",
                    number(receipt.original_tokens),
                    number(receipt.forwarded_tokens)
                ),
            ),
        ]);
        writeln!(std::io::stderr(), "{}", summary.trim_end())?;
        Ok(Conclusion::Yes)
    }
}

/// List what `compile` and the proxy did to requests, and what that saved
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise memory receipts --store memory.db")]
pub(crate) struct ReceiptsArgs {
    /// How many of the newest to list
    #[arg(long, default_value_t = 50)]
    limit: usize,
    #[command(flatten)]
    store: ScopeArgs,
}

fn row(KeptReceipt { time, shadow, receipt, .. }: &KeptReceipt) -> [String; 6] {
    [
        format!("{:.19}", time.to_string()),
        number(receipt.original_tokens),
        number(receipt.forwarded_tokens),
        number(receipt.removed),
        number(receipt.evidence.len()),
        format!("{}{}", if *shadow { "(shadow) " } else { "" }, receipt.why),
    ]
}

impl ReceiptsArgs {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let kept = self.store.open(IfAbsent::Fail)?.receipts(self.limit)?;
        context.report(&kept, || {
            let rows = table(
                ["time", ">tokens", ">sent", ">removed", ">evidence", "why"],
                kept.receipts.iter().map(row),
            );
            let totals = known_facts([
                ("requests", Some(number(kept.requests))),
                ("tokens, estimated", Some(number(kept.original_tokens))),
                ("saved", Some(signed(kept.saved_tokens))),
                (
                    "would have saved, in shadow",
                    (kept.shadow_saved_tokens != 0).then(|| signed(kept.shadow_saved_tokens)),
                ),
            ]);
            if kept.receipts.is_empty() { totals } else { format!("{rows}\n{totals}") }
        })
    }
}
