//! What every command shares: standard output, the output style, and how to read corpora.

use indicatif::{HumanBytes, ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use slotwise::internal::is_stdout;
use slotwise::{Corpus, Input, Source, State};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// Less than this is read before anyone could see a bar.
const QUIET_BYTES: u64 = 32 << 20;

/// A command's verdict, which becomes the exit status.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Conclusion {
    Yes,
    No,
}

impl From<bool> for Conclusion {
    fn from(yes: bool) -> Self {
        if yes { Self::Yes } else { Self::No }
    }
}

pub(crate) struct Context {
    pub(crate) json: bool,
    pub(crate) max_bytes: Option<u64>,
    /// The name or path by which this program was started.
    #[cfg(feature = "memory")]
    pub(crate) program: std::ffi::OsString,
    out: BufWriter<Box<dyn Write>>,
}

impl Context {
    pub(crate) fn new(json: bool, max_bytes: Option<u64>) -> Self {
        Self {
            json,
            max_bytes,
            #[cfg(feature = "memory")]
            program: "slotwise".into(),
            out: BufWriter::with_capacity(1 << 16, Box::new(io::stdout())),
        }
    }

    /// Call it before printing. If this file is standard output, all else goes to standard error.
    pub(crate) fn make_way_for(&mut self, output: Option<&Path>) {
        if output.is_some_and(is_stdout) {
            self.out = BufWriter::new(Box::new(io::stderr()));
        }
    }

    /// Writes a state if there is a path for it.
    pub(crate) fn write_state(
        &mut self,
        output: Option<&Path>,
        state: &State,
    ) -> anyhow::Result<()> {
        self.make_way_for(output);
        if let Some(path) = output {
            slotwise::write_state(path, state)?;
        }
        Ok(())
    }

    /// As [`Context::report`], for a command whose whole result is a file. If that went to
    /// standard output, there is nothing to add.
    pub(crate) fn report_written(
        &mut self,
        output: &Path,
        value: &impl Serialize,
        text: impl FnOnce() -> String,
    ) -> anyhow::Result<Conclusion> {
        if is_stdout(output) { Ok(Conclusion::Yes) } else { self.report(value, text) }
    }

    /// Reading options whose progress line lasts as long as they do.
    pub(crate) fn input(&self) -> Input {
        let bar = spinner();
        let input = slotwise::input().on_progress(move |bytes| {
            if bytes > QUIET_BYTES {
                bar.set_message(format!("read {}", HumanBytes(bytes)));
            }
        });
        match self.max_bytes {
            Some(most) => input.max_bytes(most),
            None => input,
        }
    }

    pub(crate) fn corpus(&self, paths: &[PathBuf]) -> anyhow::Result<Corpus> {
        Ok(Corpus::load(&sources(paths), &self.input())?)
    }

    pub(crate) fn json_line(&mut self, value: &impl Serialize) -> anyhow::Result<()> {
        Ok(writeln!(self, "{}", crate::cli::text::safe_json(serde_json::to_string(value)?))?)
    }

    /// Prints a command's result: `value` with `--json`, and otherwise the text.
    pub(crate) fn report(
        &mut self,
        value: &impl Serialize,
        text: impl FnOnce() -> String,
    ) -> anyhow::Result<Conclusion> {
        if self.json {
            self.json_line(value)?
        } else {
            writeln!(self, "{}", text().trim_end())?
        }
        Ok(Conclusion::Yes)
    }
}

impl Write for Context {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

pub(crate) fn sources(paths: &[PathBuf]) -> Vec<Source> {
    paths.iter().map(Source::from).collect()
}

/// Bars draw on standard error, only if it is a terminal, and vanish when dropped.
fn styled(bar: ProgressBar, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| bar.style());
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}

pub(crate) fn spinner() -> ProgressBar {
    styled(ProgressBar::new_spinner(), "{spinner} {msg} {elapsed}")
}

pub(crate) fn progress(total: usize, what: &'static str) -> ProgressBar {
    styled(ProgressBar::new(total as u64), "{wide_bar} {human_pos}/{human_len} {msg} {eta}")
        .with_message(what)
}
