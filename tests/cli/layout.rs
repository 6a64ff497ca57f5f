//! Which folders' crates may depend on which.

use crate::support::{list, project, text};
use serde_json::Value;
use std::path::Path;

/// `core` stands for the six folders at the top.
fn part_of(path: &str) -> &str {
    let top = Path::new(path).strip_prefix(project("")).unwrap().iter().next().unwrap();
    match top.to_str().unwrap() {
        "state" | "corpus" | "shards" | "reader" | "validator" | "miner" => "core",
        other => other,
    }
}

#[test]
fn neither_wing_depends_on_the_other_and_the_core_on_neither() {
    let mut cargo = std::process::Command::new(env!("CARGO"));
    cargo
        .args(["metadata", "--no-deps", "--offline", "--format-version=1"])
        .current_dir(project(""));
    let metadata: Value = serde_json::from_slice(&cargo.output().unwrap().stdout).unwrap();
    let mut checked = 0;
    for package in list(&metadata["packages"]) {
        let allowed = match part_of(text(&package["manifest_path"])) {
            "support" => &["support"][..],
            "core" => &["support", "core"],
            "toolkit" => &["support", "core", "toolkit"],
            "memory" => &["support", "core", "memory"],
            _ => continue,
        };
        for path in list(&package["dependencies"]).iter().filter_map(|used| used["path"].as_str()) {
            assert!(allowed.contains(&part_of(path)), "{} uses {path}", package["name"]);
            checked += 1;
        }
    }
    assert!(checked > 40);
}
