//! The fields that only `recall-v2` interprets. To loading and to the roots they are unknown
//! fields, so a fault in one is kept for whoever needs it, and never stops a load.

use crate::Time;
use crate::error::quoted;
use crate::input::{Field, Row};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

/// Longer vectors could overflow a 32-bit dot product.
const MAX_DIMENSIONS: usize = 16_384;

/// A text's meaning as signed bytes. Only its direction counts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Vector(Box<[i8]>);

impl Vector {
    /// Scales the greatest magnitude to 127, and rounds halves away from zero. `None` if there are
    /// no numbers, over 16,384, or any that is not finite.
    pub fn from_floats(numbers: &[f64]) -> Option<Self> {
        let greatest = numbers.iter().fold(f64::MIN_POSITIVE, |most, x| x.abs().max(most));
        let sound =
            (1..=MAX_DIMENSIONS).contains(&numbers.len()) && numbers.iter().all(|x| x.is_finite());
        sound.then(|| Self(numbers.iter().map(|x| (x / greatest * 127.0).round() as i8).collect()))
    }

    /// Reads the form that files hold: the bytes in padded, standard base64.
    pub fn from_base64(text: &str) -> Option<Self> {
        Self::from_bytes(BASE64_STANDARD.decode(text.trim()).ok()?)
    }

    /// Takes each byte as signed. `None` if there are none, or over 16,384.
    pub fn from_bytes(bytes: Vec<u8>) -> Option<Self> {
        (1..=MAX_DIMENSIONS)
            .contains(&bytes.len())
            .then(|| Self(bytes.into_iter().map(u8::cast_signed).collect()))
    }

    /// The form that files hold.
    pub fn to_base64(&self) -> String {
        BASE64_STANDARD.encode(Vec::from_iter(self.0.iter().map(|value| value.cast_unsigned())))
    }

    /// The components.
    pub fn as_slice(&self) -> &[i8] {
        &self.0
    }
}

/// Whether two names may be of one model. `+` joins several, and each may end in `@` and a commit,
/// which counts only if both give one. A shell completes a folder's name with a slash.
pub fn is_same_model(a: &str, b: &str) -> bool {
    fn parts(name: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
        let is_commit =
            |text: &str| text.len() == 40 && text.bytes().all(|c| c.is_ascii_hexdigit());
        name.split('+').map(move |part| match part.rsplit_once('@') {
            Some((name, commit)) if is_commit(commit) => (name, Some(commit)),
            _ => (part.trim_end_matches('/'), None),
        })
    }
    let agree = |((a, pin), (b, other)): ((&str, Option<&str>), (&str, _))| {
        a == b && pin.zip(other).is_none_or(|(pin, other)| pin == other)
    };
    a == b || (parts(a).count() == parts(b).count() && parts(a).zip(parts(b)).all(agree))
}

#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub(crate) struct Extras {
    pub(crate) speaker: Option<Box<str>>,
    pub(crate) time: Option<Time>,
    pub(crate) vector: Option<Vector>,
    pub(crate) model: Option<Box<str>>,
    pub(crate) fault: Option<Box<str>>,
    /// No rules read this one.
    pub(crate) end: Option<jiff::Timestamp>,
}

/// A list of numbers; or its JSON, as a table's cell holds it.
fn floats(field: &Field) -> Option<Vector> {
    let of = |list: &Value| {
        Vector::from_floats(
            &list.as_array()?.iter().map(Value::as_f64).collect::<Option<Vec<_>>>()?,
        )
    };
    match (field, field.as_text()) {
        (_, Some(text)) => of(&serde_json::from_str(text).ok()?),
        (Field::Json(list), _) => of(list),
        _ => None,
    }
}

impl Extras {
    /// `None` for most records, which have none of these fields.
    pub(crate) fn read(row: &Row) -> Option<Box<Self>> {
        let mut extras = Self::default();
        let label = |field: &Field| field.as_label().map(Box::from);
        extras.speaker = extras.field(row, "speaker", "a string", label);
        extras.model = extras.field(row, "model", "a string", label);
        let time = |field: &Field| Time::parse(field.as_text()?);
        extras.time = extras.field(row, "time", "like 2031-04-09T18:30:00+02:00", time);
        extras.vector = match row.least_other("vector") {
            Some(_) => {
                let read = |field: &Field| {
                    field.as_text().and_then(Vector::from_base64).or_else(|| floats(field))
                };
                extras.field(
                    row,
                    "vector",
                    "1 to 16,384 bytes in base64, or a list of numbers",
                    read,
                )
            }
            None => extras.field(row, "embedding", "a list of 1 to 16,384 numbers", floats),
        };
        extras.end = crate::mem0_end::end_of_record(row);
        (extras != Self::default()).then(|| extras.into())
    }

    fn field<T>(
        &mut self,
        row: &Row,
        name: &str,
        wanted: &str,
        read: impl Fn(&Field) -> Option<T>,
    ) -> Option<T> {
        let field = row.least_other(name)?;
        read(field).or_else(|| {
            let found = field.as_text().map_or_else(|| field.to_value().to_string(), str::to_owned);
            self.fault.get_or_insert(
                format!("`{name}` must be {wanted}, but is {}", quoted(&found)).into(),
            );
            None
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::{Corpus, Vector};

    #[test]
    fn each_spelling_of_a_vector_and_a_time_reads_the_same() {
        let corpus = Corpus::parse(
            r#"{"id":"a","text":"x","vector":"f8AA","time":"2031-04-09T23:30:00-02:00"}
               {"id":"b","text":"x","Embedding":[0.5,-0.25,0],"time":"2031-04-10 01:30"}
               {"id":"c","text":"x","embedding":"[2, -1, 0]","time":"2031-04-10"}"#,
        );
        let corpus = corpus.unwrap();
        let vectors = corpus.memories().iter().map(|m| m.vector().map(Vector::as_slice));
        assert_eq!(Vec::from_iter(vectors), [Some(&[127, -64, 0][..]); 3]);
        let times = corpus
            .memories()
            .iter()
            .filter_map(|m| m.time())
            .map(|t| (t.seconds % 86_400, t.date.2));
        assert_eq!(Vec::from_iter(times), [(5400, 9), (5400, 10), (0, 10)]);
    }

    #[test]
    fn a_commit_tells_two_models_apart_only_if_both_give_one() {
        let [one, two] = ["1", "2"].map(|digit| format!("a/b@{}+c/d", digit.repeat(40)));
        let same = |other: &str| crate::is_same_model(&one, other);
        assert_eq!(
            [&one, "a/b+c/d/", &two, "a/b", "c/d+a/b"].map(same),
            [true, true, false, false, false]
        );
    }

    #[test]
    fn of_two_spellings_the_order_is_no_matter() {
        for fields in [r#""speaker":"a","Speaker":"b""#, r#""Speaker":"b","speaker":"a""#] {
            let corpus = Corpus::parse(format!(r#"{{"id":"a","text":"x",{fields}}}"#)).unwrap();
            assert_eq!(corpus.memory(0).speaker(), Some("b"));
        }
    }

    #[test]
    fn a_fault_does_not_stop_a_load() {
        let corpus = Corpus::parse(r#"{"id":"a","text":"x","time":"noon"}"#).unwrap();
        assert!(corpus.memories()[0].fault().unwrap().starts_with("`time` must be like"));
    }
}
