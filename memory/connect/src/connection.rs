//! Connecting a client, and undoing that.

use crate::client::absolute;
use crate::files::{self, Source};
use crate::part::{Part, Wanted};
use crate::plan::{Aim, FileReport, Plan};
use crate::{Client, Error, Folders, Launch, Result, check};
use serde::Serialize;
use slotwise_embed::DEFAULT_MODEL;
use slotwise_store::{Store, StoreOptions};
use std::path::{Path, PathBuf};

/// A client, and the store that it is to have.
#[derive(Debug, Clone)]
pub struct Connection {
    pub client: Client,
    pub folders: Folders,
    /// The whole path of the `slotwise` program.
    pub program: PathBuf,
    pub store: PathBuf,
    pub scope: String,
    /// The encoder of a new store.
    pub model: Option<String>,
    /// The file that lists the client's servers, if it is not the usual one.
    pub settings: Option<PathBuf>,
    /// Only say what would be done.
    pub dry_run: bool,
}

/// What was done, or in a dry run would be.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    pub client: &'static str,
    pub dry_run: bool,
    pub files: Vec<FileReport>,
    /// These three are absent after an undo.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub store: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<Launch>,
    /// Whether the server wrote, recalled and forgot a memory.
    pub checked: bool,
}

/// The command that a file has for the server.
fn launch_in(path: &Path, part: Part) -> Result<Launch> {
    let found = part.found(Source::read(path)?.text()).map_err(Error::Check)?;
    serde_json::from_value(found.unwrap_or_default())
        .map_err(|_| Error::Check(format!("another program took it out of {}", path.display())))
}

impl Connection {
    fn launch(&self) -> Result<Launch> {
        if slotwise_store::is_url(&self.store) {
            return Err(Error::NotAFile);
        }
        Launch::new(&self.program, &absolute(&self.store)?, &self.scope, self.client)
    }

    fn servers(&self) -> Result<(PathBuf, Part)> {
        let (usual, part) = self.client.servers(&self.folders);
        Ok((absolute(self.settings.as_ref().unwrap_or(&usual))?, part))
    }

    fn plan(&self, aim: Aim) -> Result<Plan> {
        let mut places = vec![self.servers()?];
        for (path, part) in self.client.extras(&self.folders) {
            let path = absolute(&path)?;
            if path == places[0].0 {
                return Err(Error::File(
                    path,
                    std::io::Error::other("the client does not read its servers from this file"),
                ));
            }
            places.push((path, part));
        }
        let record = self.folders.own().join(format!("connected-{}.json", self.client.name()));
        Plan::new(aim, &places, &record, &Wanted::new(&self.launch()?)?)
    }

    /// Makes the store and fetches its encoder, so that the client waits for neither.
    fn prepare_store(&self) -> Result<()> {
        let path = absolute(&self.store)?;
        let mut options = StoreOptions::default();
        // With its model named, a new store is made only once that has been fetched.
        options.model = self.model.clone().or((!path.exists()).then(|| DEFAULT_MODEL.to_owned()));
        let (folder, missing) = (slotwise_io::folder_of(&path), files::missing_folders(&path));
        std::fs::create_dir_all(folder).map_err(|error| Error::File(folder.to_owned(), error))?;
        let store = Store::open(&path, &options).inspect_err(|_| files::remove_empty(missing))?;
        store.scope(&self.scope)?;
        Ok(store.prepare()?)
    }

    fn report(&self, plan: Plan) -> Report {
        Report {
            client: self.client.name(),
            dry_run: self.dry_run,
            files: plan.reports,
            store: None,
            scope: None,
            server: None,
            checked: false,
        }
    }

    /// Adds the server to the client's settings and tries it. If that fails, they are as they were.
    pub fn connect(&self) -> Result<Report> {
        let mut plan = self.plan(Aim::Connect)?;
        if !self.dry_run {
            self.prepare_store()?;
            // A fetch takes minutes, in which the client may have written its settings.
            plan = self.plan(Aim::Connect)?;
            let (path, part) = self.servers()?;
            files::commit(&plan.changes)?;
            launch_in(&path, part)
                .and_then(|launch| check::round_trip(&launch))
                .inspect_err(|_| files::revert(&plan.changes))?;
        }
        Ok(Report {
            store: Some(absolute(&self.store)?),
            scope: Some(self.scope.clone()),
            server: Some(self.launch()?),
            checked: !self.dry_run,
            ..self.report(plan)
        })
    }

    /// Takes out what [`Connection::connect`] added. The store stays.
    pub fn undo(&self) -> Result<Report> {
        let mut plan = self.plan(Aim::Undo)?;
        if !self.dry_run {
            files::commit(&plan.changes)?;
            files::remove_empty(std::mem::take(&mut plan.spare_folders));
        }
        Ok(self.report(plan))
    }
}
