//! The store, through its public functions, on words alone. `postgres.rs` runs it all again there.
#![allow(clippy::unwrap_used)]

mod access;
mod agents;
mod conversing;
mod current;
mod database;
mod erasing;
mod facts;
mod file;
mod history;
mod importing;
mod labels;
mod leaving;
mod load;
mod model;
mod postgres;
mod profile;
mod raising;
mod readers;
mod rules;
mod sharing;
mod sparing;
mod trust;

use database::Schema;
use serde_json::Value;
use slotwise_store::{Result, Scope, Store, StoreOptions, Verb};
use std::path::PathBuf;

/// A scratch folder, and a new store: a file in it, or else a schema.
struct Scratch(tempfile::TempDir, Option<Schema>);

impl Scratch {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap(), database::holds_the_suite().then(Schema::new))
    }

    /// For a test of the file itself.
    fn file() -> Self {
        Self(tempfile::tempdir().unwrap(), None)
    }

    fn store(&self) -> PathBuf {
        self.1.as_ref().map_or_else(|| self.path("store"), |schema| schema.url().into())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// As another process would: it shares nothing with an earlier opening but the store.
    fn open(&self) -> Store {
        let mut options = StoreOptions::default();
        options.model = Some("none".into());
        options.index_from = 4;
        Store::open(self.store(), &options).unwrap()
    }

    fn scope(&self) -> Scope {
        self.open().scope("ann").unwrap()
    }
}

fn attempt(scope: &Scope, verb: &str, arguments: Value) -> Result<Value> {
    scope.call(Verb::named(verb).unwrap(), arguments)
}

fn call(scope: &Scope, verb: &str, arguments: Value) -> Value {
    attempt(scope, verb, arguments).unwrap()
}

fn refusal(scope: &Scope, verb: &str, arguments: Value) -> String {
    attempt(scope, verb, arguments).unwrap_err().to_string()
}

fn say(scope: &Scope, text: &str) -> Value {
    call(scope, "remember", serde_json::json!({"text": text}))["id"].take()
}

/// One field of each result.
fn each(reply: &Value, field: &str) -> Vec<Value> {
    reply["results"].as_array().unwrap().iter().map(|result| result[field].clone()).collect()
}

fn files_hold(scratch: &Scratch, word: &str) -> bool {
    let files = scratch
        .path("")
        .read_dir()
        .unwrap()
        .map(|file| std::fs::read(file.unwrap().path()).unwrap());
    files.chain(scratch.1.iter().flat_map(Schema::cells)).any(|bytes| {
        bytes.windows(word.len()).any(|there| there.eq_ignore_ascii_case(word.as_bytes()))
    })
}

/// The same scope, in the hands of a model.
fn model(scope: &Scope) -> Scope {
    scope.clone().limited_to(slotwise_store::Access::Model)
}

/// How a memory is to be treated, and whether it is actionable.
fn standing(scope: &Scope, id: &Value) -> Value {
    let case = call(scope, "explain", serde_json::json!({"id": id}));
    serde_json::json!([case["treat_as"], case["actionable"]])
}
