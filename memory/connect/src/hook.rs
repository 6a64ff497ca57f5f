//! Answering Claude Code's hooks, in bounded time.

use crate::{Client, Error, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use slotwise_context::Secrets;
use slotwise_store::{Access, Briefing, MAX_REQUEST_BYTES, Scope, Store, StoreOptions};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

/// The user waits for a hook, so it gives up after this long, whatever holds it up.
const DEADLINE: Duration = Duration::from_secs(5);
/// For another process's write.
const PATIENCE: Duration = Duration::from_secs(1);

/// So much of a transcript's end is searched for secrets.
const TRANSCRIPT_BYTES: u64 = 8 << 20;

#[derive(Deserialize)]
struct Event {
    hook_event_name: String,
    session_id: String,
    /// Why a conversation starts.
    source: Option<String>,
    prompt: Option<String>,
    transcript_path: Option<PathBuf>,
}

/// Whether it is a slash command, such as `/review 12`. A path has a second slash, or a dot.
fn is_command(prompt: &str) -> bool {
    let name = prompt.split_whitespace().next().and_then(|word| word.strip_prefix('/'));
    name.is_some_and(|name| !name.contains(['/', '.']))
}

/// The secrets that the user typed earlier, which may now come with nothing to tell them by. A new
/// conversation has no transcript yet.
fn secrets_in(transcript: &Path) -> Option<Secrets> {
    let mut file = std::fs::File::open(transcript).ok()?;
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TRANSCRIPT_BYTES)))
        .ok()?;
    let mut secrets = Secrets::default();
    for line in BufReader::new(file).split(b'\n').map_while(std::io::Result::ok) {
        let row: Value = serde_json::from_slice(&line).unwrap_or_default();
        let content = &row["message"]["content"];
        let parts = content.as_array().into_iter().flatten().map(|part| &part["text"]);
        for text in
            parts.chain([content]).filter(|_| row["type"] == "user").filter_map(Value::as_str)
        {
            secrets.learn_from(text);
        }
    }
    Some(secrets)
}

impl Event {
    fn read(input: impl Read) -> Result<Self> {
        serde_json::from_reader(BufReader::new(input.take(MAX_REQUEST_BYTES as u64)))
            .map_err(|error| Error::NotAnEvent(error.to_string()))
    }

    fn brief(&self, scope: &Scope) -> Result<Briefing> {
        let thread = format!("{}-{}", Client::ClaudeCode.name(), self.session_id);
        Ok(match (self.hook_event_name.as_str(), self.prompt.as_deref()) {
            ("SessionStart", _) => {
                scope.brief_at_start(&thread, self.source.as_deref() != Some("resume"))?
            }
            ("UserPromptSubmit", Some(prompt)) if is_command(prompt) => Briefing::default(),
            ("UserPromptSubmit", Some(prompt)) => {
                let mut prompt = prompt.to_owned();
                self.transcript_path
                    .as_deref()
                    .and_then(secrets_in)
                    .unwrap_or_default()
                    .hide(&mut prompt);
                scope.brief_on_prompt(&thread, &prompt)?
            }
            ("UserPromptSubmit", None) => {
                return Err(Error::NotAnEvent("it has no `prompt`".into()));
            }
            (other, _) => return Err(Error::NotAnEvent(format!("{other:?} is not one of ours"))),
        })
    }
}

/// Sends the reply as soon as there is one, and an empty one when the store has been written.
fn work(
    input: impl Read,
    (path, scope, agent): (PathBuf, String, String),
    progress: &Sender<Result<Value>>,
) -> Result<Value> {
    let event = Event::read(input)?;
    let mut options = StoreOptions::default();
    (options.create, options.patience) = (false, PATIENCE);
    let store = Store::open(path, &options)?;
    let scope = store.scope(&scope)?.as_agent(&agent)?.limited_to(Access::Model);
    let briefing = event.brief(&scope)?;
    let reply = briefing.block.as_ref().map_or(json!({}), |block| {
        let output = json!({"hookEventName": event.hook_event_name, "additionalContext": block});
        json!({"hookSpecificOutput": output})
    });
    _ = progress.send(Ok(reply));
    scope.keep_briefing(&briefing)?;
    Ok(Value::Null)
}

/// Reads one event and gives the reply for Claude Code. If the store can be read and not written,
/// the reply still has its evidence, with a warning for the user.
///
/// Work that is past the deadline is left running, for the process's end to stop.
pub fn answer_hook(
    input: impl Read + Send + 'static,
    store: PathBuf,
    scope: String,
    agent: String,
) -> Result<Value> {
    let end = Instant::now() + DEADLINE;
    let (sender, progress) = mpsc::channel();
    std::thread::spawn(move || sender.send(work(input, (store, scope, agent), &sender)).is_ok());
    let next = || {
        let sent = progress.recv_timeout(end.saturating_duration_since(Instant::now()));
        sent.unwrap_or(Err(Error::TooSlow(DEADLINE.as_secs())))
    };
    let mut reply = next()?;
    if let Err(error) = next() {
        reply["systemMessage"] = format!("Slotwise did not remember this turn: {error}").into();
    }
    Ok(reply)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_that_was_named_earlier_is_hidden_when_it_comes_bare() {
        let transcript = tempfile::NamedTempFile::new().unwrap();
        let row = json!({"type": "user", "message": {"content": "My password is Heron42x"}});
        std::fs::write(&transcript, format!("cut off\n{row}\n")).unwrap();
        let mut prompt = "Try Heron42x again".to_owned();
        secrets_in(transcript.path()).unwrap().hide(&mut prompt);
        assert_eq!(prompt, "Try [secret] again");
    }
}
