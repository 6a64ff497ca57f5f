//! An experiment's folder: `results.csv`, `report.html`, `manifest.json` and `start.bin`.

use super::{Experiment, FORMAT, Trial, Variant};
use crate::error::{invalid, within};
use crate::{Result, read, report, write};
use serde::Deserialize;
use std::path::Path;

const COLUMNS: &str = "split,state,share,part,visible_probes,hidden_probes,score_ppm,delta_ppm,low_ppm,high_ppm,expected_ppm,root,ndcg_at_10,recall_at_10\n";

/// No cell holds a user's text, so none needs quoting.
fn csv_row(trial: &Trial) -> String {
    let Trial { split, visible_probes, hidden_probes, score_ppm, delta_ppm, root, .. } = trial;
    let variant = match &trial.variant {
        Variant::Start => "start,0,".to_owned(),
        Variant::Mined { share } => format!("mined,{share},"),
        Variant::Without { part } => format!("without,100,{part}"),
        Variant::Bm25 => "bm25,0,".to_owned(),
    };
    let optional = [trial.low_ppm, trial.high_ppm, trial.expected_ppm]
        .map(|ppm| ppm.map(|ppm| ppm.to_string()).unwrap_or_default());
    let measures = [trial.ndcg_at_10, trial.recall_at_10]
        .map(|mean| mean.map(|mean| mean.to_string()).unwrap_or_default());
    format!(
        "{split},{variant},{visible_probes},{hidden_probes},{score_ppm},{delta_ppm},{},{root},{}\n",
        optional.join(","),
        measures.join(",")
    )
}

impl Experiment {
    /// Writes the folder. No file is replaced until all are complete.
    pub fn save(&self, folder: &Path) -> Result<()> {
        let csv = COLUMNS.to_owned() + &String::from_iter(self.trials.iter().map(csv_row));
        let page = report::of_experiment(self);
        let manifest = serde_json::to_vec_pretty(self).map_err(invalid)?;
        let start = self.start.words().pack();
        write::write_folder(
            folder,
            &[
                ("results.csv", csv.as_bytes()),
                ("report.html", page.as_bytes()),
                ("manifest.json", &manifest),
                ("start.bin", &start),
            ],
        )
    }

    /// Reads a manifest, and the `start.bin` beside it unless it started from a built-in state.
    pub fn load(manifest: &Path) -> Result<Self> {
        let mut loaded = read::json(&manifest.into(), |value| {
            if value["format"].as_u64() > Some(FORMAT.into()) {
                return Err(invalid("it needs a newer Slotwise"));
            }
            Self::deserialize(value)
                .map_err(|error| invalid(format!("not an experiment's manifest: {error}")))
        })?;
        loaded.start = loaded.rules.first_state();
        if loaded.start.root() != loaded.start_root {
            loaded.start = read::read_state(manifest.with_file_name("start.bin"))?;
        }
        if loaded.start.root() != loaded.start_root {
            return Err(within(manifest.display())(invalid(
                "start.bin does not have its start_root",
            )));
        }
        Ok(loaded)
    }
}
