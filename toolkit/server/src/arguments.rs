//! A tool's arguments, as clients and models really send them.

use crate::{Result, protocol};
use serde_json::{Map, Value};

/// Each argument is taken once. `null` is an absent one, and whatever is left was not understood.
pub(crate) struct Arguments(Map<String, Value>);

impl Arguments {
    pub(crate) fn new(mut given: Map<String, Value>) -> Self {
        given.retain(|_, value| !value.is_null());
        Self(given)
    }

    fn take<T>(
        &mut self,
        name: &str,
        wanted: &str,
        read: impl Fn(&Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let wrong = || protocol(format!("bad arguments: `{name}` must be {wanted}"));
        self.0.remove(name).map(|value| read(&value).ok_or_else(wrong)).transpose()
    }

    pub(crate) fn text(&mut self, name: &str) -> Result<Option<String>> {
        self.take(name, "a string", label)
    }

    pub(crate) fn required(&mut self, name: &str) -> Result<String> {
        self.text(name)?.ok_or_else(|| protocol(format!("bad arguments: `{name}` is missing")))
    }

    pub(crate) fn whole<T: TryFrom<u64>>(&mut self, name: &str) -> Result<Option<T>> {
        self.take(name, "a whole number", |value| whole(value)?.try_into().ok())
    }

    pub(crate) fn flag(&mut self, name: &str) -> Result<bool> {
        let read = |value: &Value| value.as_bool().or_else(|| value.as_str()?.parse().ok());
        Ok(self.take(name, "true or false", read)?.unwrap_or(false))
    }

    pub(crate) fn ids(&mut self, name: &str) -> Result<Vec<String>> {
        let read = |value: &Value| value.as_array()?.iter().map(label).collect();
        Ok(self.take(name, "a list of ids", read)?.unwrap_or_default())
    }

    /// The names that no one asked for.
    pub(crate) fn unknown(&self) -> Vec<&str> {
        self.0.keys().map(String::as_str).collect()
    }
}

/// 2, 2.0 or "2".
fn whole(value: &Value) -> Option<u64> {
    let exact = |number: &f64| number.fract() == 0.0 && (0.0..=2f64.powi(53)).contains(number);
    let rounded = || value.as_f64().filter(exact).map(|number| number as u64);
    value.as_u64().or_else(rounded).or_else(|| value.as_str()?.parse().ok())
}

/// A string, or an id such as 7 that was sent as a number.
fn label(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned).or_else(|| Some(whole(value)?.to_string()))
}
