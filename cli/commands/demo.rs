//! `slotwise demo`: the main job on an embedded corpus.

use super::{score, state_show::View, validate};
use crate::context::{Context, Outcome};
use crate::scoring::Bench;
use crate::text::{heading, number, table};
use crate::write;
use anyhow::Result;
use serde_json::json;
use slotwise_corpus::Corpus;
use slotwise_state::{MemoryId, MemorySlot, Relation, State};
use slotwise_validator::Validator;
use std::path::PathBuf;

const RECORDS: &str = include_str!("../../fixtures/demo/records.jsonl");

/// Mine and validate on a small built-in corpus
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise demo --out demo")]
pub(crate) struct Args {
    /// Also write the corpus and the mined files here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Outcome> {
        let bench = Bench::new(Validator::v0(Corpus::parse(RECORDS)?)?, None);
        let (validator, corpus) = (&bench.validator, bench.validator.corpus());
        let mined = slotwise_miner::mine(validator, State::genesis(), None);
        let mut judge = validator.judge(State::genesis());
        let verdicts: Vec<_> =
            mined.patches.iter().map(|patch| judge.submit(patch, None)).collect();
        let accepted = verdicts.iter().filter(|verdict| verdict.accepted()).count();
        if let Some(folder) = &self.out {
            write::folder(folder, &[("records.jsonl", RECORDS.as_bytes())])?;
            crate::run::save(folder, &bench, &State::genesis(), &mined, false)?;
        }
        let state = judge.state();
        let value = json!({
            "baseline_ppm": mined.baseline_ppm, "score_ppm": judge.score_ppm(None),
            "patches": verdicts.len(), "accepted": accepted, "root": state.root(),
        });
        context.report(&value, || {
            let rows = (1..).zip(&verdicts).map(|(n, v)| validate::row(n, v, None) + "\n");
            [
                format!("{} records of a mountain research station.\n", corpus.memories().len()),
                heading("The validator judges each mined patch"),
                format!("{}\n{}", validate::HEADER, String::from_iter(rows)),
                heading(&format!("Score: 0 before, {} ppm after", number(judge.score_ppm(None)))),
                score::parts(&validator.score(state.words(), None)),
                View::new(state, Some(corpus)).map(),
                heading("A current fact is kept, and its stale version marked"),
                superseded_pair(state, corpus),
            ]
            .concat()
        })?;
        Ok((accepted == verdicts.len()).into())
    }
}

fn superseded_pair(state: &State, corpus: &Corpus) -> String {
    let link =
        state.words().entries::<Relation>().find(|r| r.relation_type == Relation::SUPERSEDES);
    let rows = link.into_iter().flat_map(|link| [link.source, link.target]).filter_map(|end| {
        let slot: MemorySlot = state.words().entry(end.into());
        let memory = corpus.memories().iter().find(|m| MemoryId::of(m.id()) == slot.id)?;
        let mark = if slot.stale { "stale" } else { "current" };
        Some([end.to_string(), mark.to_owned(), memory.text().to_owned()])
    });
    table([">slot", "mark", "text"], rows)
}
