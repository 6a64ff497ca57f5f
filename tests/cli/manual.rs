//! The commands that the README and the guides show, run as they are written.
#![cfg(unix)]

use crate::support::{Sandbox, project};
use std::path::{Path, PathBuf};

/// A page's `sh` blocks. CI itself runs the README's commands that test and install.
fn script(page: &str) -> String {
    let blocks = page.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap());
    let script = String::from_iter(blocks).replace("cargo run --release -- ", "slotwise ");
    script
        .lines()
        .filter(|line| !line.starts_with("cargo "))
        .flat_map(|line| [line, "\n"])
        .collect()
}

/// The pages in and below a folder.
fn pages_in(folder: &Path) -> Vec<PathBuf> {
    let mut pages = Vec::new();
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            pages.extend(pages_in(&path));
        } else if path.extension().is_some_and(|extension| extension == "md") {
            pages.push(path);
        }
    }
    pages
}

fn pages() -> Vec<PathBuf> {
    [
        pages_in(&project("docs")),
        ["README.md", "ARCHITECTURE.md", "CHANGELOG.md"].map(project).into(),
    ]
    .concat()
}

#[test]
fn every_command_in_the_manual_works_in_an_empty_folder() {
    run_each(&pages());
}

#[test]
fn every_command_in_the_manual_of_release_2_still_works() {
    run_each(&pages_in(&project("fixtures/manual-2")));
}

fn run_each(pages: &[PathBuf]) {
    let scripts =
        Vec::from_iter(pages.iter().map(|page| script(&std::fs::read_to_string(page).unwrap())));
    assert!(scripts.iter().filter(|script| script.contains("slotwise ")).count() >= 5);
    let has_model = crate::embed::default_model::encoder().is_some();
    // A typed question is embedded.
    for script in scripts.into_iter().filter(|script| has_model || !script.contains("recall \"")) {
        let free = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let script = script.replace("127.0.0.1:8420", &free.to_string());
        let output = Sandbox::new()
            .shell(&format!("set -e; trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n{script}"));
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let headings = std::fs::read_to_string(&target)
                .unwrap_or_default()
                .to_lowercase()
                .replace(' ', "-")
                .replace(['`', ':', ','], "");
            assert!(
                target.exists()
                    && (anchor.is_empty() || headings.contains(&format!("#-{anchor}\n"))),
                "{link} in {page:?}"
            );
        }
    }
}
