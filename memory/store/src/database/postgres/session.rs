//! One session with the server: logging in, and sending statements together.

use super::socket::{Socket, Waiter};
use super::url::Url;
use crate::Error;
use crate::error::invalid;
use std::collections::HashMap;
use std::path::Path;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::types::ToSql;
use tokio_postgres::{Client, Row};
use tokio_postgres_rustls::MakeRustlsConnect;

/// How much longer than its patience a call waits for a server that says nothing.
const GRACE: Duration = Duration::from_secs(5);
/// The bounds of the time to connect, unless the URL gives one.
const TO_CONNECT: [Duration; 2] = [Duration::from_secs(3), Duration::from_secs(10)];

pub(super) type Value = Box<dyn ToSql + Send + Sync>;
type Pending<'a, T> = Pin<Box<dyn Future<Output = Result<T, tokio_postgres::Error>> + Send + 'a>>;

/// In SQL, `@` stands before a table of the store's schema.
pub(super) enum Statement {
    /// Any number of commands, with no parameters and no rows.
    Script(String),
    Prepared(&'static str, Vec<Value>),
}

/// Where sessions are made.
pub(super) struct Server {
    pub(super) url: Url,
    pub(super) patience: Duration,
    tls: MakeRustlsConnect,
}

pub(super) struct Session {
    link: Link,
    prepared: HashMap<&'static str, tokio_postgres::Statement>,
    /// `None` only while it is dropped.
    client: Option<Client>,
    /// What `@` stands for.
    prefix: String,
    pub(super) last_used: Instant,
    process: u32,
}

/// What moves the bytes. It must be polled for any statement to go on.
struct Link {
    /// `None` once it has ended.
    connection: Option<Pending<'static, ()>>,
    waiter: Arc<Waiter>,
}

fn silence(limit: Duration) -> Error {
    Error::Unreachable(format!("it gave no answer in {} seconds", limit.as_secs()))
}

/// The server's details are left out, since they may quote a row.
impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        if let Some(refusal) = error.as_db_error() {
            let message = refusal.message().to_owned();
            // https://www.postgresql.org/docs/current/errcodes-appendix.html
            return match refusal.code().code() {
                "55P03" | "57014" | "40001" | "40P01" => Self::Busy,
                "XX001" | "XX002" => Self::Damaged(message),
                "53300" | "25P03" => Self::Unreachable(message),
                code if code.starts_with("08") || code.starts_with("57P") => {
                    Self::Unreachable(message)
                }
                _ => Self::Storage(message),
            };
        }
        let cause = std::error::Error::source(&error);
        let text = cause.map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}"));
        let io = cause.and_then(|cause| cause.downcast_ref::<std::io::Error>());
        // A certificate that is refused is no passing fault.
        let is_of_tls = io.and_then(|io| io.get_ref()).is_some_and(|it| it.is::<rustls::Error>());
        match error.is_closed() || (io.is_some() && !is_of_tls) {
            true => Self::Unreachable(text),
            false if text.contains("password missing") => {
                Self::Storage("the database wants a password; set PGPASSWORD".into())
            }
            false => Self::Storage(text),
        }
    }
}

impl Server {
    pub(super) fn new(store: &Path, patience: Duration) -> crate::Result<Self> {
        let mut url = Url::parse(store)?;
        let (mode, tls) = url.tls.connector(&url.host)?;
        url.login.ssl_mode(mode);
        if url.login.get_password().is_none()
            && let Some(password) = std::env::var_os("PGPASSWORD")
        {
            url.login.password(password.as_encoded_bytes());
        }
        Ok(Self { url, patience, tls })
    }

    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.url.shown.as_os_str() == other.url.shown.as_os_str()
            && self.url.login.get_password() == other.url.login.get_password()
            && self.patience == other.patience
    }

    /// How long an ordinary statement may take.
    pub(super) fn limit(&self) -> Duration {
        self.patience.saturating_add(GRACE)
    }

    pub(super) fn connect(&self) -> crate::Result<Session> {
        let Self { url, patience, tls } = self;
        let limit = url.connect_timeout.unwrap_or((*patience).clamp(TO_CONNECT[0], TO_CONNECT[1]));
        let (socket, waiter) = Socket::connect(url, limit, self.limit())
            .map_err(|error| Error::Unreachable(format!("{}: {error}", url.shown.display())))?;
        let tls = MakeTlsConnect::<Socket>::make_tls_connect(&mut tls.clone(), &url.host);
        let mut login = pin!(url.login.connect_raw(socket, tls.map_err(invalid)?));
        let logged_in = waiter.wait(limit, |context| login.as_mut().poll(context));
        let (client, connection) = logged_in.ok_or_else(|| silence(limit))??;
        Ok(Session {
            link: Link { connection: Some(Box::pin(connection)), waiter },
            prepared: HashMap::new(),
            client: Some(client),
            prefix: format!("\"{}\".", url.schema),
            last_used: Instant::now(),
            process: std::process::id(),
        })
    }
}

impl Link {
    /// Sends what is waiting, and takes what has come.
    fn advance(&mut self, context: &mut Context) {
        // Its end fails every statement that is under way.
        self.connection.take_if(|connection| connection.as_mut().poll(context).is_ready());
    }

    fn finish<T>(&mut self, limit: Duration, mut pending: Pending<T>) -> crate::Result<T> {
        let done = self.waiter.clone().wait(limit, |context| {
            self.advance(context);
            pending.as_mut().poll(context)
        });
        let done = done.ok_or_else(|| silence(limit)).and_then(|done| Ok(done?));
        done.inspect_err(|error| {
            _ = self.connection.take_if(|_| matches!(error, Error::Unreachable(_)))
        })
    }
}

/// Its first poll puts a statement in the queue to the server.
fn start<'a, T: Send + 'a>(mut pending: Pending<'a, T>) -> Pending<'a, T> {
    match pending.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(done) => Box::pin(std::future::ready(done)),
        Poll::Pending => pending,
    }
}

impl Session {
    pub(super) fn is_open(&self) -> bool {
        self.link.connection.is_some()
    }

    /// Runs them in order, in one round trip. Gives the last one's rows, or the first error.
    pub(super) fn run(
        &mut self,
        statements: &[Statement],
        limit: Duration,
    ) -> crate::Result<Vec<Row>> {
        let Some(client) = &self.client else { return Err(silence(limit)) };
        for statement in statements {
            if let Statement::Prepared(sql, _) = statement
                && !self.prepared.contains_key(sql)
            {
                let whole = sql.replace('@', &self.prefix);
                let prepared = self.link.finish(limit, Box::pin(client.prepare(&whole)))?;
                self.prepared.insert(sql, prepared);
            }
        }
        let (prepared, prefix) = (&self.prepared, &self.prefix);
        let sent = Vec::from_iter(statements.iter().map(|statement| {
            start(Box::pin(async move {
                match statement {
                    Statement::Script(sql) => {
                        client.batch_execute(&sql.replace('@', prefix)).await.map(|()| Vec::new())
                    }
                    Statement::Prepared(sql, values) => {
                        let values = values.iter().map(|value| &**value as &(dyn ToSql + Sync));
                        client.query(&prepared[sql], &Vec::from_iter(values)).await
                    }
                }
            }))
        }));
        let rows = sent.into_iter().try_fold(Vec::new(), |_, it| self.link.finish(limit, it));
        self.last_used = Instant::now();
        rows
    }

    /// Ends a transaction that has nothing to keep, and does not wait for the answer.
    pub(super) fn roll_back(&mut self) {
        if let Some(client) = &self.client {
            drop(start(Box::pin(client.batch_execute("ROLLBACK"))));
            self.link.advance(&mut Context::from_waker(Waker::noop()));
        }
    }
}

/// It says goodbye, or the server would log a fault. The child of a fork must not: the session is
/// its parent's.
impl Drop for Session {
    fn drop(&mut self) {
        self.client = None;
        if self.process == std::process::id() {
            self.link.waiter.clone().wait(Duration::from_millis(50), |context| {
                self.link.advance(context);
                if self.is_open() { Poll::Pending } else { Poll::Ready(()) }
            });
        }
    }
}
