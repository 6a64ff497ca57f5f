//! A safetensors file, whose numbers are read when they are wanted.

use crate::Result;
use crate::error::unusable;
use half::{bf16, f16};
use serde::Deserialize;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

const MAX_HEADER_BYTES: u64 = 16 << 20;
/// A model that was saved with a head has one of these before each name.
const PREFIXES: [&str; 4] = ["", "bert.", "roberta.", "model."];

/// The entry `__metadata__` has none of these fields.
#[derive(Deserialize, Default)]
#[serde(default)]
struct Entry {
    dtype: String,
    shape: Vec<u64>,
    data_offsets: [u64; 2],
}

pub(crate) struct Tensors {
    pub(crate) path: PathBuf,
    file: Mutex<File>,
    entries: HashMap<String, Entry>,
    /// Where the numbers lie in the file.
    data: Range<u64>,
}

#[derive(Clone, Copy)]
enum Format {
    F32,
    F16,
    Bf16,
}

impl Format {
    fn bytes(self) -> usize {
        if matches!(self, Self::F32) { 4 } else { 2 }
    }
}

/// Where one matrix lies. A vector is a matrix of one row.
#[derive(Clone, Copy)]
pub(crate) struct Tensor {
    start: u64,
    format: Format,
    pub(crate) rows: usize,
    width: usize,
}

impl Tensors {
    pub(crate) fn open(path: PathBuf) -> Result<Self> {
        let read = |path: &Path| -> io::Result<_> {
            let mut file = File::open(path)?;
            let mut length = [0; 8];
            file.read_exact(&mut length)?;
            let length = u64::from_le_bytes(length).min(MAX_HEADER_BYTES);
            let mut header = Vec::new();
            (&file).take(length).read_to_end(&mut header)?;
            Ok((serde_json::from_slice(&header)?, 8 + length..file.metadata()?.len(), file))
        };
        let (entries, data, file) = read(&path).map_err(|cause| unusable(&path, cause))?;
        Ok(Self { path, file: file.into(), entries, data })
    }

    fn entry(&self, name: &str) -> Option<&Entry> {
        PREFIXES.iter().find_map(|prefix| self.entries.get(&format!("{prefix}{name}")))
    }

    /// It must have rows of this width, and this many of them if that is given.
    pub(crate) fn find(&self, name: &str, rows: Option<usize>, width: usize) -> Result<Tensor> {
        let fault = |cause: &str| unusable(&self.path, format!("its tensor {name} {cause}"));
        let entry = self.entry(name).ok_or_else(|| fault("is missing"))?;
        let format = match &*entry.dtype {
            "F32" => Format::F32,
            "F16" => Format::F16,
            "BF16" => Format::Bf16,
            other => return Err(fault(&format!("holds {other}, and not floats"))),
        };
        let rows = match entry.shape[..] {
            [found] if found == width as u64 => Some(1),
            [rows, found] if found == width as u64 => Some(rows as usize),
            _ => None,
        }
        .filter(|&found| found > 0 && rows.is_none_or(|rows| rows == found))
        .ok_or_else(|| fault("is not of the size that config.json gives"))?;
        let [start, end] = entry.data_offsets.map(|at| self.data.start.saturating_add(at));
        let bytes = rows as u128 * width as u128 * format.bytes() as u128;
        if end > self.data.end || u128::from(start).saturating_add(bytes) != end.into() {
            return Err(fault("is cut off"));
        }
        Ok(Tensor { start, format, rows, width })
    }

    /// Adds some of a tensor's rows to the end of `numbers`.
    pub(crate) fn read(
        &self,
        tensor: Tensor,
        rows: Range<usize>,
        numbers: &mut Vec<f32>,
    ) -> Result<()> {
        if rows.end > tensor.rows {
            return Err(unusable(&self.path, "it has no row for one of the tokenizer's tokens"));
        }
        let row_bytes = tensor.width * tensor.format.bytes();
        let mut bytes = vec![0; rows.len() * row_bytes];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(tensor.start + (rows.start * row_bytes) as u64))
            .and_then(|_| file.read_exact(&mut bytes))
            .map_err(|cause| unusable(&self.path, cause))?;
        drop(file);
        let halves = bytes.as_chunks().0.iter();
        match tensor.format {
            Format::F32 => {
                numbers.extend(bytes.as_chunks().0.iter().map(|&b| f32::from_le_bytes(b)))
            }
            Format::F16 => numbers.extend(halves.map(|&b| f16::from_le_bytes(b).to_f32())),
            Format::Bf16 => numbers.extend(halves.map(|&b| bf16::from_le_bytes(b).to_f32())),
        }
        Ok(())
    }

    pub(crate) fn matrix(&self, name: &str, rows: usize, width: usize) -> Result<Vec<f32>> {
        let mut numbers = Vec::new();
        self.read(self.find(name, Some(rows), width)?, 0..rows, &mut numbers).map(|()| numbers)
    }

    /// A layer's bias, or zeros if it has none.
    pub(crate) fn bias(&self, layer: &str, width: usize) -> Result<Vec<f32>> {
        let name = format!("{layer}.bias");
        if self.entry(&name).is_some() {
            self.matrix(&name, 1, width)
        } else {
            Ok(vec![0.0; width])
        }
    }
}
