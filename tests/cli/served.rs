//! A server on loopback, and miners that use it.

use crate::support::{MINER, Sandbox, json_lines, text};
use serde_json::Value;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

pub(crate) struct Served {
    pub(crate) child: Child,
    pub(crate) url: String,
}

impl Served {
    pub(crate) fn new(sandbox: &Sandbox, listen: &str, flags: &str) -> Self {
        Self::by(sandbox, &format!("serve --ledger L --listen {listen} {flags}"))
    }

    /// Any command that listens. Its log goes to the file `log`.
    #[allow(
        clippy::disallowed_methods,
        reason = "several servers write one log, and none locks it"
    )]
    pub(crate) fn by(sandbox: &Sandbox, arguments: &str) -> Self {
        let log =
            std::fs::File::options().append(true).create(true).open(sandbox.path("log")).unwrap();
        let mut command = sandbox.command(&format!("{arguments} --json"));
        let mut child = command.stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { child, url: text(&json_lines(&line)[0]["url"]).to_owned() }
    }

    pub(crate) fn start(sandbox: &Sandbox, flags: &str) -> Self {
        Self::new(sandbox, "127.0.0.1:0", flags)
    }

    /// A GET, or with a body a POST.
    pub(crate) fn ask(&self, path: &str, miner: &str, body: Option<Value>) -> (u16, String) {
        let agent: ureq::Agent =
            ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        let url = format!("{}/v1/coretex/{path}", self.url);
        let mut reply = match body {
            Some(body) => agent.post(url).header("x-miner", miner).send(body.to_string()),
            None => agent.get(url).header("x-miner", miner).call(),
        }
        .unwrap();
        (
            reply.status().as_u16(),
            String::from_utf8_lossy(&reply.body_mut().read_to_vec().unwrap()).into_owned(),
        )
    }

    pub(crate) fn submit(&self, miner: &str, body: Value) -> (u16, Value) {
        let (status, reply) = self.ask("submit", miner, Some(body));
        (status, serde_json::from_str(&reply).unwrap())
    }

    pub(crate) fn challenge(&self) -> Value {
        serde_json::from_str(&self.ask("challenge", MINER, None).1).unwrap()
    }

    pub(crate) fn miner(&self, sandbox: &Sandbox, number: u8) -> Child {
        let mut command =
            sandbox.command(&format!("mine --server {} --miner 0x{number:040x} --json", self.url));
        command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        _ = (self.child.kill(), self.child.wait());
    }
}

pub(crate) fn finished(miner: Child) -> Value {
    let output = miner.wait_with_output().unwrap();
    assert!(output.status.success());
    serde_json::from_slice(&output.stdout).unwrap()
}
