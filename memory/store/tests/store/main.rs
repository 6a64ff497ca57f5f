//! The store, through its public functions, on words alone.
#![allow(clippy::unwrap_used)]

mod access;
mod agents;
mod conversing;
mod current;
mod erasing;
mod facts;
mod file;
mod history;
mod importing;
mod labels;
mod leaving;
mod load;
mod model;
mod profile;
mod raising;
mod readers;
mod rules;
mod sharing;
mod sparing;
mod trust;

use serde_json::Value;
use slotwise_store::{Result, Scope, Store, StoreOptions, Verb};
use std::path::PathBuf;

/// A new store in a scratch folder.
struct Scratch(tempfile::TempDir);

impl Scratch {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// As another process would: it shares nothing with an earlier opening but the file.
    fn open(&self) -> Store {
        let mut options = StoreOptions::default();
        options.model = Some("none".into());
        options.index_from = 4;
        Store::open(self.path("store"), &options).unwrap()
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
    files.into_iter().any(|bytes| {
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
