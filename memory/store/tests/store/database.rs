//! The PostgreSQL server that the tests are given, seen as its administrator sees it.

use std::io::Write;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::{Client, NoTls, Row};

/// It has a superuser's URL, for TCP on this machine.
const SERVER: &str = "SLOTWISE_TEST_POSTGRES";
/// If it is set, each scratch store is in that server.
pub(crate) const SUITE: &str = "SLOTWISE_SUITE_ON_POSTGRES";

pub(crate) fn holds_the_suite() -> bool {
    std::env::var_os(SUITE).is_some()
}

/// How many cases a property test draws. On a server each makes and drops tables, which is slow.
pub(crate) fn cases(on_a_file: u32) -> u32 {
    if holds_the_suite() { on_a_file / 4 } else { on_a_file }
}

/// Whether there is a server. If not, it says that the test was skipped.
pub(crate) fn is_there() -> bool {
    let is_there = std::env::var_os(SERVER).is_some();
    if !is_there {
        assert_ne!(std::env::var("CI").as_deref(), Ok("true"), "{SERVER} is not set");
        let test = std::thread::current().name().unwrap_or_default().to_owned();
        // Past the harness, which hides what a passing test prints.
        let line = format!("skipped {test}: {SERVER} is not set\n");
        std::io::stderr().write_all(line.as_bytes()).unwrap();
    }
    is_there
}

pub(crate) fn server() -> String {
    std::env::var(SERVER).unwrap()
}

fn unique_name() -> String {
    static MADE: AtomicU32 = AtomicU32::new(0);
    format!("test_{}_{}", std::process::id(), MADE.fetch_add(1, Relaxed))
}

/// A schema's name, and a session that looks for tables there. The schema goes with it.
pub(crate) struct Schema {
    pub(crate) name: String,
    client: Client,
    runtime: Runtime,
}

impl Schema {
    pub(crate) fn new() -> Self {
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let connected = runtime.block_on(tokio_postgres::connect(&server(), NoTls));
        let (client, connection) = connected.unwrap();
        runtime.spawn(connection);
        let schema = Self { name: unique_name(), client, runtime };
        schema.run(&format!("SET search_path = {}", schema.name));
        schema
    }

    /// Each is different, so that two openings share no session.
    pub(crate) fn url(&self) -> String {
        let (server, name) = (server(), &self.name);
        let mark = if server.contains('?') { '&' } else { '?' };
        format!("{server}{mark}schema={name}&application_name={name}-{}", unique_name())
    }

    pub(crate) fn run(&self, sql: &str) {
        self.runtime.block_on(self.client.batch_execute(sql)).unwrap();
    }

    pub(crate) fn rows(&self, sql: &str) -> Vec<Row> {
        self.runtime.block_on(self.client.query(sql, &[])).unwrap()
    }

    pub(crate) fn count(&self, from: &str) -> i64 {
        self.rows(&format!("SELECT count(*) FROM {from}"))[0].get(0)
    }

    /// A condition on `pg_stat_activity`, for the sessions of its stores.
    pub(crate) fn sessions(&self) -> String {
        format!("pg_stat_activity WHERE starts_with(application_name, '{}-')", self.name)
    }

    /// The bytes of every row of every table.
    pub(crate) fn cells(&self) -> Vec<Vec<u8>> {
        let tables =
            self.rows("SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema");
        let rows = tables.iter().flat_map(|table| {
            self.rows(&format!("SELECT record_send(it) FROM {} AS it", table.get::<_, &str>(0)))
        });
        rows.map(|row| row.get(0)).collect()
    }
}

impl Drop for Schema {
    fn drop(&mut self) {
        let drop = format!("ROLLBACK; DROP SCHEMA IF EXISTS {} CASCADE", self.name);
        _ = self.runtime.block_on(self.client.batch_execute(&drop));
    }
}
