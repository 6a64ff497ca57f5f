//! Trying the server as a client would: a write, a recall and a forgetting, over MCP.

use crate::{Error, Launch, Result};
use serde_json::{Value, json};
use std::hash::{BuildHasher, RandomState};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

/// Longer than the server waits for a locked store.
const PATIENCE: Duration = Duration::from_secs(90);
/// For the server to close its store, once its input has ended.
const TO_CLOSE: Duration = Duration::from_secs(10);

type Tried<T> = std::result::Result<T, String>;

struct Server {
    process: Child,
    lines: Receiver<String>,
    requests: u32,
}

impl Server {
    /// Its own errors go to our standard error.
    fn start(launch: &Launch) -> Tried<Self> {
        let mut command = Command::new(&launch.command);
        command.args(&launch.args).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command
            .spawn()
            .map_err(|error| format!("{} did not start: {error}", launch.command))?;
        let output = BufReader::new(process.stdout.take().ok_or("it has no output")?);
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            output.lines().map_while(|it| it.ok()).try_for_each(|it| sender.send(it))
        });
        let mut server = Self { process, lines, requests: 0 };
        let client = json!({"name": "slotwise-connect", "version": env!("CARGO_PKG_VERSION")});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        server.ask("initialize", hello)?;
        server.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(server)
    }

    fn send(&mut self, message: Value) -> Tried<()> {
        let input = self.process.stdin.as_mut().ok_or("it has no input")?;
        writeln!(input, "{message}").map_err(|_| "it ended with no answer".into())
    }

    fn ask(&mut self, method: &str, params: Value) -> Tried<Value> {
        self.requests += 1;
        self.send(
            json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params}),
        )?;
        loop {
            let line = self.lines.recv_timeout(PATIENCE).map_err(|error| match error {
                RecvTimeoutError::Timeout => "it gave no answer in time",
                RecvTimeoutError::Disconnected => "it ended with no answer",
            })?;
            let reply: Value = serde_json::from_str(&line).map_err(|_| "it does not speak MCP")?;
            if reply["id"] == self.requests {
                let refusal = || format!("it refused `{method}`: {}", reply["error"]["message"]);
                return reply.get("result").cloned().ok_or_else(refusal);
            }
        }
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Tried<Value> {
        let result = self.ask("tools/call", json!({"name": tool, "arguments": arguments}))?;
        match result["isError"].as_bool() {
            Some(true) => Err(format!("`{tool}` failed: {}", result["content"][0]["text"])),
            _ => Ok(result["structuredContent"].clone()),
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        if self.lines.recv_timeout(TO_CLOSE) != Err(RecvTimeoutError::Disconnected) {
            _ = self.process.kill();
        }
        _ = self.process.wait();
    }
}

fn try_server(launch: &Launch) -> Tried<()> {
    // One random word, in the weakest voice, can neither dispute another memory nor take one with
    // it when it is forgotten.
    let word = format!("check{:016x}", RandomState::new().hash_one(()));
    let mut server = Server::start(launch)?;
    let written =
        server.call("remember", json!({"text": word, "role": "assistant", "thread": word}))?;
    let id = &written["id"];
    let recalled = server.call("recall", json!({"query": word, "thread": word}));
    let forgotten = server
        .call("forget", json!({"ids": [id]}))
        .map_err(|cause| format!("{cause}; its test memory {id} is still in the store"))?;
    if recalled?["results"][0]["id"] != *id {
        Err("`recall` did not find what was written".into())
    } else if forgotten["erased"] != json!([id]) {
        Err(format!("`forget` erased {} in place of {id}", forgotten["erased"]))
    } else {
        Ok(())
    }
}

/// Starts the server, and leaves no memory behind.
pub(crate) fn round_trip(launch: &Launch) -> Result<()> {
    try_server(launch).map_err(Error::Check)
}
