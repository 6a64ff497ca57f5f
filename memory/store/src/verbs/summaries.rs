//! Summaries of finished threads.

use crate::change::{Content, Details, Event, Saying, Via};
use crate::quotes::{Turn, names, telling};
use crate::timeline::When;
use crate::view::{Entry, View};
use crate::{Error, Llm, Made, Moment, Result, Role, Scope, Status};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slotwise_embed::Purpose;
use slotwise_llm::{Job, shape};
use slotwise_text::excerpt;

/// A thread is finished once it has been silent for this long.
const SILENCE: jiff::SignedDuration = jiff::SignedDuration::from_hours(6);
/// A longer thread gets several summaries.
const MOST_TURNS: usize = 40;
const LEAST_TURNS: usize = 4;
const TURN_CHARS: usize = 1000;
const SUMMARY_CHARS: usize = 800;

const INSTRUCTIONS: &str = "Summarise these turns of a chat in a few sentences, in their language: what it was about, what was decided and what is open. \
    Say who said what. Add nothing, and keep numbers as they are.";

/// A summary of a thread, or of a part of one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Summary {
    pub thread: String,
    pub turns: usize,
    /// Absent in a dry run, and if it was rejected.
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rejected: Option<String>,
}

#[derive(Deserialize)]
struct Reply {
    summary: String,
}

impl View {
    /// Each run of turns that wants a summary: its thread, and their ids.
    fn unsummarised(&self, now: &When) -> Vec<(String, Vec<String>)> {
        let finished_by = Moment::in_utc(jiff::Timestamp::now() - SILENCE);
        // One that the user ended is not written again.
        let covers = |it: &Entry| {
            it.made() == Some(Made::Summary)
                && (it.is_erased || self.holds(it, now) || !self.endings(it, now).is_empty())
        };
        let mut runs = Vec::new();
        for (thread, said) in self.threads(self.entries.iter().filter_map(Entry::thread_as_turn)) {
            let turns = said
                .iter()
                .filter(|it| it.memory().is_some() && self.status(it, now) == Status::Current);
            let turns = turns.filter(|it| {
                !self.grants.is_revoked(it.change.agent.as_ref()) && !self.later(it).any(covers)
            });
            let turns = Vec::from_iter(turns.map(|it| it.id().to_owned()));
            if said.iter().all(|it| it.time().is_by(finished_by)) {
                let long = turns.chunks(MOST_TURNS).filter(|run| run.len() >= LEAST_TURNS);
                runs.extend(long.map(|run| (thread.to_owned(), run.to_vec())));
            }
        }
        runs
    }
}

impl Scope {
    /// Gives the summary's id, or why it was rejected.
    fn summarise_run(
        &self,
        llm: &Llm,
        thread: &str,
        ids: &[String],
    ) -> Result<std::result::Result<String, String>> {
        let turns: Vec<Value> = self.read(|view| {
            let shown = |it: &Entry| json!({"role": it.role(), "speaker": it.details.speaker, "text": excerpt(&it.text, TURN_CHARS).to_string()});
            Ok(ids.iter().filter_map(|id| view.living(id)).map(shown).collect())
        })?;
        let job = Job {
            name: "summary",
            instructions: INSTRUCTIONS,
            schema: shape::object([("summary", shape::text(SUMMARY_CHARS))]),
        };
        let Reply { summary } = llm.ask(&job, &json!({"turns": turns})).map_err(Error::Llm)?;
        let all = Vec::from_iter(turns.iter().filter_map(|it| it["text"].as_str())).join("\n");
        if summary.trim().is_empty() || summary.chars().count() > SUMMARY_CHARS {
            return Ok(Err(format!("it must have from 1 to {SUMMARY_CHARS} characters")));
        } else if let Some(word) = Turn::new(&all).lacks(&summary) {
            return Ok(Err(format!("{:?} is in no turn", format!("{word:.80}"))));
        }
        let speakers =
            Vec::from_iter(turns.iter().filter_map(|it| it["speaker"].as_str())).join(" ");
        let (own, said) = (telling(&summary), telling(&format!("{all} {speakers}")));
        if 3 * own.intersection(&said).count() < own.len() || !names(&summary).is_subset(&said) {
            return Ok(Err("it has a name that no turn has, or few of their words".into()));
        }
        let embedder = self.store.embedder()?;
        let bytes = embedder.bytes(&summary, Purpose::Memory)?;
        self.write_embedded(&embedder, |writer| {
            let Some(turns) =
                ids.iter().map(|id| writer.view.living(id)).collect::<Option<Vec<_>>>()
            else {
                return Ok(Err("a turn was forgotten meanwhile".into()));
            };
            let role = turns.iter().map(|turn| turn.role()).min().unwrap_or(Role::Assistant);
            let time = turns.iter().map(|turn| turn.time()).max_by_key(|time| time.epoch());
            writer.resource = turns.iter().find_map(|turn| turn.change.resource.clone());
            writer.via.set(Via::Relayed);
            let saying = Saying {
                time,
                made: Some(Made::Summary),
                made_from: ids.to_vec(),
                ..Saying::default()
            };
            let details = Details { thread: Some(thread.to_owned()), ..Details::default() };
            writer
                .add(
                    role,
                    Event::Remembered(saying),
                    Content { text: summary.clone(), details, bytes: bytes.clone() },
                )
                .map(Ok)
        })
    }

    pub(super) fn summarise(&self, llm: &Llm, is_dry: bool, done: &mut Vec<Summary>) -> Result<()> {
        for (thread, ids) in self.read(|view| Ok(view.unsummarised(&When::present())))? {
            let made = (!is_dry).then(|| self.summarise_run(llm, &thread, &ids)).transpose()?;
            let (id, rejected) = made.map_or((None, None), |made| (made.clone().ok(), made.err()));
            done.push(Summary { thread, turns: ids.len(), id, rejected });
        }
        Ok(())
    }
}
