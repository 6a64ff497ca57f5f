//! A record of any kind, read so that it can be written back with a vector.

use crate::digest::{Digest, Wanted};
use crate::error::bail;
use crate::extras::Extras;
use crate::input::{Kind, Name, Row, join_fields};
use crate::record::Record;
use crate::{Input, Probe, Result, Scheme, Source, Vector};
use serde_json::Value;

/// A memory, a V0 record or a question, labelled or not.
#[derive(Debug, Clone)]
pub struct Embeddable {
    pub id: String,
    /// What its vector stands for: a memory's text or a question's query.
    pub text: String,
    pub is_query: bool,
    pub vector: Option<Vector>,
    /// The digest of the text that the vector was made from, if that is known.
    vector_of: Option<String>,
    pub model: Option<String>,
    /// Its other fields in their order, as JSON with no braces.
    fields: String,
}

impl Embeddable {
    /// Reads a file or a folder, in file order.
    pub fn load(source: &Source, input: &Input) -> Result<Vec<Self>> {
        let files = input.record_files(std::slice::from_ref(source))?;
        let wanted = Wanted { v0: false, content: true, every_name: true };
        let digest = Digest::read(&files, input, wanted, |row: &Row, _: &str| Self::read(row))?;
        // Computing the root is what finds a duplicate id.
        digest.root(Scheme::Content)?;
        Ok(digest.into_kept())
    }

    fn read(row: &Row) -> Result<Self> {
        let (text, is_query) = match Kind::of(row) {
            Kind::V0 | Kind::Memory => {
                (Record::read(row)?.into_memory(row).text().to_owned(), false)
            }
            _ if row.has(Name::Query) => (Probe::read(row)?.query().to_owned(), true),
            _ => bail!("missing text: give `text`, `query`, `truth` or `passage`"),
        };
        let Extras { vector, model, .. } = *Extras::read(row).unwrap_or_default();
        let origin = if row.other("vector").is_some() { "vector" } else { "embedding" };
        match (&vector, row.other(origin), origin) {
            (None, Some(_), "vector") => {
                bail!("`vector` must be 1 to 16,384 bytes in base64, or a list of numbers")
            }
            (None, Some(_), _) => bail!("`embedding` must be a list of 1 to 16,384 numbers"),
            _ if model.is_none() && row.other("model").is_some() => {
                bail!("`model` must be a string")
            }
            _ => {}
        }
        let is_rewritten = |name: &str| {
            [origin, "vector_of", "model"].iter().any(|ours| ours.eq_ignore_ascii_case(name))
        };
        let fields = join_fields(row.exact_fields().filter(|(name, _)| !is_rewritten(name)));
        let model = model.map(String::from);
        let vector_of = row.other("vector_of").and_then(|field| field.as_label()).map(String::from);
        Ok(Self { id: row.id()?.to_owned(), text, is_query, vector, vector_of, model, fields })
    }

    /// The letters keep a spreadsheet from taking it for a number.
    fn digest(&self) -> String {
        let hash = slotwise_merkle::keccak(self.text.as_bytes());
        slotwise_merkle::hex::encode(&hash[..6]).replacen("0x", "t", 1)
    }

    /// Whether it has no vector, or one that was made from another text.
    pub fn needs_a_vector(&self) -> bool {
        self.vector.is_none() || self.vector_of.as_ref().is_some_and(|of| *of != self.digest())
    }

    /// Gives it the vector of its present text.
    pub fn set_vector(&mut self, vector: Vector) {
        (self.vector, self.vector_of) = (Some(vector), Some(self.digest()));
    }

    /// The record as one line of JSON.
    pub fn to_json(&self) -> String {
        let field = |name, value: &str| format!(",\"{name}\":{}", Value::from(value));
        let vector = self.vector.as_ref().map(|vector| field("vector", &vector.to_base64()));
        let model = self.model.as_ref().map(|model| field("model", model));
        let origin = self.vector_of.as_ref().map(|digest| field("vector_of", digest));
        format!(
            "{{{}{}}}",
            self.fields,
            String::from_iter([vector, origin, model].into_iter().flatten())
        )
    }
}
