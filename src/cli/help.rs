//! The front page of `--help`, where the commands stand by who uses them.

use clap::builder::styling::Style;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use std::fmt::Write;

/// Each heading, with its commands.
pub(super) const GROUPS: [(&str, &[&str]); 6] = [
    ("For agents, a memory that they write to", &["connect", "memory", "mcp", "proxy", "hook"]),
    ("For miners", &["mine", "state", "patch", "key"]),
    ("For validators", &["validate", "epoch", "serve", "shard", "forget", "audit"]),
    (
        "For researchers",
        &[
            "corpus",
            "verify",
            "chain",
            "import",
            "embed",
            "probes",
            "score",
            "compare",
            "experiment",
        ],
    ),
    ("For reading a mined index", &["recall", "explain"]),
    ("For everyone", &["demo", "report", "completions"]),
];

/// The commands that a build may leave out, each with its Cargo feature.
const OPTIONAL: [(&str, &str); 7] = [
    ("connect", "memory"),
    ("hook", "memory"),
    ("memory", "memory"),
    ("proxy", "memory"),
    ("mcp", "server"),
    ("serve", "server"),
    ("embed", "embed"),
];

/// Lists the commands under their headings, in place of clap's one list.
pub(super) fn grouped(command: clap::Command) -> clap::Command {
    let heading_style = Style::new().bold().underline();
    let name_style = Style::new().bold();
    let mut list = String::new();
    for (heading, names) in GROUPS {
        let built = Vec::from_iter(names.iter().filter_map(|name| command.find_subcommand(name)));
        if built.is_empty() {
            continue;
        }
        _ = writeln!(list, "{heading_style}{heading}:{heading_style:#}");
        for each in built {
            let about = each.get_about().map(ToString::to_string).unwrap_or_default();
            _ = writeln!(list, "  {name_style}{:<11}{name_style:#}  {about}", each.get_name());
        }
        list.push('\n');
    }
    let options = format!("{heading_style}Options:{heading_style:#}\n{{options}}");
    command.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{list}{options}{{after-help}}"
    ))
}

/// Why a command is unknown, if it is one that this build left out.
pub(super) fn left_out(error: &clap::Error) -> Option<String> {
    let ContextValue::String(asked) = error.get(ContextKind::InvalidSubcommand)? else {
        return None;
    };
    let is_at_the_top =
        error.get(ContextKind::Usage)?.to_string().contains("slotwise [OPTIONS] <COMMAND>");
    let (name, feature) = OPTIONAL.iter().find(|optional| optional.0 == asked)?;
    (error.kind() == ErrorKind::InvalidSubcommand && is_at_the_top)
        .then(|| format!("this build leaves out `{name}`; install with the feature `{feature}`, which is on by default"))
}
