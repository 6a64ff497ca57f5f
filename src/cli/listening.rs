//! What the commands that listen share.

use crate::cli::context::Context;
use crate::cli::interrupt;
use crate::cli::text::safe_json;
use anyhow::{Context as _, Result};
use serde_json::json;
use std::io::Write;
use std::net::{SocketAddr, ToSocketAddrs};

pub(crate) fn address(text: &str) -> Result<SocketAddr> {
    text.to_socket_addrs()?.next().context("the name has no address")
}

/// Says where the server is. From here on, Ctrl-C asks it to finish.
pub(crate) fn announce(context: &mut Context, address: SocketAddr) -> Result<()> {
    interrupt::ask_first();
    let url = format!("http://{address}");
    context.report(&json!({"address": address, "url": url}), || format!("listening on {url}"))?;
    Ok(context.flush()?)
}

pub(crate) fn log(line: String) {
    _ = std::io::stderr().write_all((safe_json(line) + "\n").as_bytes());
}
