//! Strings laid end to end.

use crate::column::partition_point;
use crate::{Column, kept, saved};

#[derive(Debug, Clone, Default)]
pub struct Strings {
    bytes: Column<u8>,
    ends: Column<u64>,
}

saved!(Strings { bytes, ends });
kept!(Strings { bytes, ends });

impl Strings {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    #[inline]
    fn range(&self, at: usize) -> std::ops::Range<usize> {
        let start = at.checked_sub(1).map_or(0, |before| self.ends[before]);
        start as usize..self.ends[at] as usize
    }

    #[inline]
    pub fn bytes(&self, at: usize) -> &[u8] {
        &self.bytes[self.range(at)]
    }

    /// Leaves zeros in its place.
    pub(crate) fn blank(&mut self, at: usize) {
        let range = self.range(at);
        self.bytes[range].fill(0);
    }

    #[inline]
    pub fn get(&self, at: usize) -> &str {
        str::from_utf8(self.bytes(at)).unwrap_or_default()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|at| self.get(at))
    }

    /// They must be in byte order.
    pub fn search(&self, wanted: &str) -> Option<usize> {
        let at = partition_point(0..self.len(), |at| self.bytes(at) < wanted.as_bytes());
        (at < self.len() && self.bytes(at) == wanted.as_bytes()).then_some(at)
    }

    pub fn push(&mut self, text: &str) {
        self.bytes.extend(text.as_bytes());
        self.ends.push(self.bytes.len() as u64);
    }
}

impl<S: AsRef<str>> FromIterator<S> for Strings {
    fn from_iter<I: IntoIterator<Item = S>>(texts: I) -> Self {
        let mut strings = Self::default();
        for text in texts {
            strings.push(text.as_ref());
        }
        strings
    }
}
