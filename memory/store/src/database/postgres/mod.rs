//! A store in PostgreSQL, which several servers share.
//!
//! One lock orders all writers, as in a file. Nothing is set for a whole session, so a pooler may
//! stand between.

/// A statement, with the values of its parameters.
macro_rules! sql {
    ($sql:expr $(, $value:expr)* $(,)?) => {
        $crate::database::postgres::session::Statement::Prepared($sql, vec![$(Box::new($value)),*])
    };
}

mod chain;
mod notes;
mod pool;
mod schema;
mod session;
mod sessions;
mod socket;
mod tls;
mod url;
mod vectors;

pub(crate) use pool::Pool;
pub use url::{is_url, without_password};

use super::{Backend, Head, Sqlite};
use crate::error::damaged;
use crate::{Error, Result};
use session::{Server, Session, Statement};
use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::Duration;
use tokio_postgres::Row;
use tokio_postgres::types::FromSql;

/// The most rows that are read, or statements that are sent, in one round trip.
const PAGE: usize = 512;
/// How long a statement may take that goes through a whole scope or table.
const AT_LENGTH: Duration = Duration::from_secs(3600);

/// One session, for the time of one call.
pub(crate) struct Postgres {
    server: Arc<Server>,
    session: RefCell<Session>,
    /// The session lay in the pool and has not answered since, so it may be dead.
    is_untried: Cell<bool>,
    /// Statements whose answers no one needs. They go with the next that has one.
    unsent: RefCell<Vec<Statement>>,
    /// `None` outside a transaction or a glance.
    known: RefCell<Option<Known>>,
    glance: Cell<Glance>,
}

/// A reading with no transaction, which is of one moment only if it needs one statement.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Glance {
    #[default]
    Off,
    Unused,
    Used,
    /// Its work is refused from here on, and is done again in a transaction.
    Exceeded,
}

/// What a transaction has found out.
#[derive(Default)]
struct Known {
    head: Option<(String, Head)>,
    generation: Option<u32>,
    /// The server would answer a commit by rolling back, with no error.
    has_failed: bool,
}

fn cell<'a, T: FromSql<'a>>(row: &'a Row, at: usize) -> Result<T> {
    row.try_get(at).map_err(damaged)
}

fn count(row: &Row, at: usize) -> Result<u32> {
    cell::<i64>(row, at)?.try_into().map_err(damaged)
}

fn text(row: &Row, at: usize) -> Result<String> {
    String::from_utf8(cell(row, at)?).map_err(damaged)
}

fn hash_at(row: &Row, at: usize) -> Result<crate::change::Hash> {
    cell::<&[u8]>(row, at)?.try_into().map_err(damaged)
}

/// Every name and text is kept as bytes, so that no encoding, collation or NUL matters.
fn bytes(text: &str) -> Vec<u8> {
    text.into()
}

impl Postgres {
    /// A session that died in the pool has done nothing yet, so a new one takes its place.
    fn ask_within(&self, limit: Duration, statement: Statement) -> Result<Vec<Row>> {
        match self.glance.get() {
            Glance::Off => {}
            Glance::Unused => self.glance.set(Glance::Used),
            Glance::Used | Glance::Exceeded => {
                self.glance.set(Glance::Exceeded);
                return Err(Error::Busy);
            }
        }
        let mut statements = self.unsent.take();
        statements.push(statement);
        let (session, is_untried) = (&mut *self.session.borrow_mut(), self.is_untried.take());
        let answer = match session.run(&statements, limit) {
            Err(Error::Unreachable(_)) if is_untried => {
                *session = self.server.connect()?;
                session.run(&statements, limit)
            }
            answer => answer,
        };
        answer.inspect_err(|_| self.know(|known| known.has_failed = true))
    }

    fn ask(&self, statement: Statement) -> Result<Vec<Row>> {
        self.ask_within(self.server.limit(), statement)
    }

    fn ask_one(&self, statement: Statement) -> Result<Row> {
        self.ask(statement)?.pop().ok_or_else(|| damaged("a row is missing"))
    }

    /// A change in a transaction. If it fails, so does a later statement or the commit.
    fn send(&self, statement: Statement) -> Result<()> {
        if self.unsent.borrow().len() >= PAGE {
            return self.ask(statement).map(drop);
        }
        self.unsent.borrow_mut().push(statement);
        Ok(())
    }

    /// Reads a table in pages, by the number in the first column. `page` gives the rows after one.
    fn pages(
        &self,
        mut after: i64,
        page: impl Fn(i64, i64) -> Statement,
        mut each: impl FnMut(&Row) -> Result<bool>,
    ) -> Result<()> {
        loop {
            let rows = self.ask(page(after, PAGE as i64))?;
            for row in &rows {
                after = cell(row, 0)?;
                if !each(row)? {
                    return Ok(());
                }
            }
            if rows.len() < PAGE {
                return Ok(());
            }
        }
    }

    fn know(&self, change: impl FnOnce(&mut Known)) {
        if let Some(known) = &mut *self.known.borrow_mut() {
            change(known);
        }
    }

    fn roll_back(&self) {
        self.known.take();
        self.unsent.take();
        self.session.borrow_mut().roll_back();
    }

    /// All that `work` writes is durable when this succeeds. It waits this long for the lock that
    /// `lock` takes.
    fn writing<T>(
        &self,
        lock: &str,
        wait: Duration,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        // Each statement must see what the last holder of the lock wrote. A client that hangs is cut
        // off, since it holds up all others.
        let begin = format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = {};
            SET LOCAL idle_in_transaction_session_timeout = '2min';
            SELECT set_config('synchronous_commit', 'on', true)
                WHERE current_setting('synchronous_commit') = 'off'; {lock}",
            wait.as_millis().clamp(1, i32::MAX as u128)
        );
        let done = self.ask(Statement::Script(begin)).and_then(|_| {
            self.known.replace(Some(Known::default()));
            let done = work()?;
            if self.known.take().is_some_and(|known| known.has_failed) {
                return Err(Error::Storage("a statement of this write failed".into()));
            }
            match self.ask(Statement::Script("COMMIT".into())) {
                Err(Error::Unreachable(cause)) => Err(Error::Uncertain(cause)),
                ended => ended.map(|_| done),
            }
        });
        done.inspect_err(|_| self.roll_back())
    }
}

impl Backend for Postgres {
    fn sqlite(&self) -> Option<&Sqlite> {
        None
    }

    /// Neither end of a reading costs a round trip.
    fn begin_reading(&self) -> Result<()> {
        self.known.replace(Some(Known::default()));
        self.send(Statement::Script("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY".into()))
    }

    fn end_reading(&self) -> Result<()> {
        self.roll_back();
        Ok(())
    }

    fn begin_glance(&self) -> bool {
        self.known.replace(Some(Known::default()));
        self.glance.set(Glance::Unused);
        true
    }

    fn end_glance(&self) -> bool {
        self.known.take();
        self.glance.take() != Glance::Exceeded
    }

    /// Old versions of rows, and the log, are the server's own.
    fn empty_log(&self) -> Result<()> {
        Ok(())
    }

    /// The server checks each page as it reads it.
    fn check_pages(&self) -> Result<()> {
        Ok(())
    }
}
