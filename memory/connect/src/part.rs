//! Our part of one file: finding it, adding it and taking it out.

use crate::error::Edited;
use crate::record::{Footprint, Splice};
use crate::{Launch, Result, json, toml};
use serde_json::{Value, json};

/// The name of the server in every client.
pub(crate) const NAME: &str = "slotwise";
const SKILL: &str = include_str!("skill.md");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    /// `list` is the field that holds the servers.
    JsonServer {
        list: &'static str,
        has_type: bool,
    },
    TomlServer,
    Hooks,
    Skill,
}

/// What a client should run.
pub(crate) struct Wanted<'a> {
    launch: &'a Launch,
    hook: String,
}

impl<'a> Wanted<'a> {
    pub(crate) fn new(launch: &'a Launch) -> Result<Self> {
        Ok(Self { launch, hook: launch.hook()? })
    }
}

impl Part {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::JsonServer { .. } | Self::TomlServer => "server",
            Self::Hooks => "hooks",
            Self::Skill => "skill",
        }
    }

    pub(crate) fn is_server(self) -> bool {
        matches!(self, Self::JsonServer { .. } | Self::TomlServer)
    }

    fn meaning(self, text: &str) -> Edited<Value> {
        match self {
            Self::JsonServer { .. } | Self::Hooks => json::meaning(text),
            Self::TomlServer => toml::meaning(text),
            Self::Skill => Ok(text.into()),
        }
    }

    /// What stands in this part's place, whoever put it there.
    pub(crate) fn found(self, text: &str) -> Edited<Option<Value>> {
        let server = |list: &str| {
            let settings = self.meaning(text)?;
            let server = settings[list].get(NAME);
            Ok(server.map(|it| json!({"command": it["command"], "args": it["args"]})))
        };
        match self {
            Self::JsonServer { list, .. } => server(list),
            Self::TomlServer => server(toml::SERVERS),
            Self::Hooks => {
                Ok(Some(json::hook_commands(text)?).filter(|it| !it.is_empty()).map(Value::from))
            }
            Self::Skill => Ok((!text.is_empty()).then(|| text.into())),
        }
    }

    /// What is found once it has been added.
    pub(crate) fn expected(self, wanted: &Wanted) -> Value {
        match self {
            Self::JsonServer { .. } | Self::TomlServer => json!(wanted.launch),
            Self::Hooks => json!([wanted.hook]),
            Self::Skill => SKILL.into(),
        }
    }

    /// Of the JSON lists and objects that hold this part, those that the text has.
    pub(crate) fn containers(self, text: &str) -> Edited<Vec<String>> {
        let settings = self.meaning(text)?;
        let places = match self {
            Self::JsonServer { list, .. } => vec![(&settings, list)],
            Self::Hooks => {
                let events = json::EVENTS.map(|event| (&settings[json::HOOKS], event));
                events.into_iter().chain([(&settings, json::HOOKS)]).collect()
            }
            Self::TomlServer | Self::Skill => Vec::new(),
        };
        let present = places.into_iter().filter(|(parent, name)| parent.get(name).is_some());
        Ok(present.map(|(_, name)| name.to_owned()).collect())
    }

    pub(crate) fn add(self, text: &str, wanted: &Wanted) -> Edited<String> {
        let is_there = self.found(text)? == Some(self.expected(wanted));
        match self {
            // One of the two may be missing.
            Self::Hooks => json::add_hooks(text, &wanted.hook),
            _ if is_there => Ok(text.to_owned()),
            Self::JsonServer { list, has_type } => {
                json::add_server(text, list, has_type, wanted.launch)
            }
            Self::TomlServer => toml::add_server(text, wanted.launch),
            Self::Skill => Ok(SKILL.to_owned()),
        }
    }

    /// Where our edit still stands as it was made, the very bytes that it replaced come back.
    pub(crate) fn remove(self, text: &str, trace: Option<&Footprint>) -> Edited<String> {
        let had = trace.map_or(&[][..], |trace| &trace.containers);
        let edited = match self {
            Self::JsonServer { list, .. } => json::remove_server(text, list, had)?,
            Self::TomlServer => toml::remove_server(text)?,
            Self::Hooks => json::remove_hooks(text, had)?,
            Self::Skill => String::new(),
        };
        let meaning = self.meaning(&edited)?;
        let exact = trace.and_then(|trace| Splice::reverse(&trace.splice, text));
        Ok(exact.filter(|exact| self.meaning(exact).as_ref() == Ok(&meaning)).unwrap_or(edited))
    }
}
