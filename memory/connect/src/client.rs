//! The clients, and where each keeps a user's settings.

use crate::part::Part;
use crate::{Error, Result};
use std::path::{Path, PathBuf};

/// A program that can be given a memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    Cursor,
    VsCode,
}

impl Client {
    pub const ALL: [Self; 5] =
        [Self::ClaudeCode, Self::ClaudeDesktop, Self::Codex, Self::Cursor, Self::VsCode];

    /// It is also the name of its agent.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::ClaudeDesktop => "claude-desktop",
            Self::Codex => "codex",
            Self::Cursor => "cursor",
            Self::VsCode => "vscode",
        }
    }

    /// The file that lists its servers.
    pub(crate) fn servers(self, folders: &Folders) -> (PathBuf, Part) {
        let Folders { home, config, claude, codex, .. } = folders;
        let usual = Part::JsonServer { list: "mcpServers", has_type: true };
        match self {
            Self::ClaudeCode => (claude.as_ref().unwrap_or(home).join(".claude.json"), usual),
            Self::ClaudeDesktop => (
                config.join("Claude").join("claude_desktop_config.json"),
                Part::JsonServer { list: "mcpServers", has_type: false },
            ),
            Self::Codex => {
                (codex.clone().unwrap_or(home.join(".codex")).join("config.toml"), Part::TomlServer)
            }
            Self::Cursor => (home.join(".cursor").join("mcp.json"), usual),
            Self::VsCode => (
                config.join("Code").join("User").join("mcp.json"),
                Part::JsonServer { list: "servers", has_type: true },
            ),
        }
    }

    /// Its other files.
    pub(crate) fn extras(self, folders: &Folders) -> Vec<(PathBuf, Part)> {
        if self != Self::ClaudeCode {
            return Vec::new();
        }
        let folder = folders.claude.clone().unwrap_or(folders.home.join(".claude"));
        let skill = folder.join("skills").join("slotwise").join("SKILL.md");
        vec![(folder.join("settings.json"), Part::Hooks), (skill, Part::Skill)]
    }
}

/// A user's folders.
#[derive(Debug, Clone)]
pub struct Folders {
    pub home: PathBuf,
    pub config: PathBuf,
    pub data: PathBuf,
    /// `CLAUDE_CONFIG_DIR`, if it is set.
    pub claude: Option<PathBuf>,
    /// `CODEX_HOME`, if it is set.
    pub codex: Option<PathBuf>,
}

impl Folders {
    /// Those of whoever runs this program.
    pub fn of_user() -> Result<Self> {
        let given = |name| std::env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
        Ok(Self {
            home: dirs::home_dir().ok_or(Error::NoHome)?,
            config: dirs::config_dir().ok_or(Error::NoHome)?,
            data: dirs::data_dir().ok_or(Error::NoHome)?,
            claude: given("CLAUDE_CONFIG_DIR"),
            codex: given("CODEX_HOME"),
        })
    }

    pub(crate) fn own(&self) -> PathBuf {
        self.data.join("slotwise")
    }
}

/// The store of a user who names none. Neither it nor its folder need exist.
pub fn default_store() -> Result<PathBuf> {
    Ok(Folders::of_user()?.own().join("memory.db"))
}

pub(crate) fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|error| Error::File(path.to_owned(), error))
}
