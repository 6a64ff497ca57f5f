//! An epoch's status, as text.

use crate::cli::context::{Conclusion, Context};
use crate::cli::text::{known_facts, number, safe, signed, table};
use anyhow::Result;
use slotwise::layers::ledger::Sharing;
use slotwise::{ContestResults, EpochStatus};

fn pot(results: &ContestResults) -> String {
    match (results.pays, results.sharing) {
        (false, _) => {
            format!("none: only {} hidden probes were fresh", number(results.fresh_questions))
        }
        (true, Sharing::Open) => format!("{} ppm, for the best candidate", number(results.pot_ppm)),
        (true, _) => format!("{} ppm, shared among the qualifiers", number(results.pot_ppm)),
    }
}

fn stories(results: &ContestResults) -> String {
    let each = results.candidates.iter();
    each.map(|entrant| format!("\n{}\n  {}\n", entrant.miner, safe(&results.story(entrant))))
        .collect()
}

pub(super) fn show(context: &mut Context, status: &EpochStatus) -> Result<Conclusion> {
    context.report(status, || {
        let cap = status
            .max_submissions
            .map(|cap| match status.toward_cap {
                _ if status.candidates.is_some() => {
                    format!(" (a cap of {} for each miner)", number(cap))
                }
                Some(counted) => format!(" ({} toward a cap of {})", number(counted), number(cap)),
                None => format!(" (the cap was {})", number(cap)),
            })
            .unwrap_or_default();
        let set_aside = status.set_aside.map(|s| {
            format!(
                "{} ppm before, {} after, on {} probes",
                number(s.baseline_ppm),
                number(s.score_ppm),
                s.probes
            )
        });
        let results = status.contest.as_deref();
        let detects = |ppm| format!("a gain of about {} ppm or more", number(ppm));
        let rows = [
            (
                "epoch",
                Some(format!(
                    "{} ({})",
                    status.epoch,
                    if status.sealed { "sealed" } else { "open" }
                )),
            ),
            (
                "rules",
                Some(format!("{}, threshold {} ppm", status.rules, number(status.threshold_ppm))),
            ),
            ("root", Some(status.root.to_string())),
            (
                "accepted",
                Some(format!(
                    "{} of {} submissions{cap}",
                    number(status.accepted),
                    number(status.submissions)
                )),
            ),
            ("candidates", status.candidates.map(number)),
            ("can detect", status.detectable_gain_ppm.map(detects)),
            ("forgotten", (status.forgotten > 0).then(|| number(status.forgotten))),
            ("commitment", Some(status.commitment.to_string())),
            ("secret", status.secret.map(|secret| secret.to_string())),
            ("patch-set root", status.patch_set_root.map(|root| root.to_string())),
            (if results.is_some() { "paying probes" } else { "set aside" }, set_aside),
            (
                "winner",
                results
                    .map(|results| results.winner.map_or("none".into(), |miner| miner.to_string())),
            ),
            ("pot", results.map(pot)),
            ("head", Some(status.head.to_string())),
            ("signer", Some(status.signer.to_string())),
            ("notice", status.notice.clone()),
        ];
        let miners = status.miners.iter().map(|credit| {
            [
                credit.miner.to_string(),
                number(credit.submissions),
                number(credit.accepted),
                number(credit.reverted),
                credit.gain_ppm.map_or("withheld".into(), signed),
            ]
        });
        let miners = if status.miners.is_empty() {
            String::new()
        } else {
            table(["miner", ">submitted", ">accepted", ">reverted", ">gain ppm"], miners)
        };
        known_facts(rows) + "\n" + &miners + &results.map(stories).unwrap_or_default()
    })
}
