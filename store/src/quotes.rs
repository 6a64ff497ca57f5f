//! Checking a proposed fact against the turn that it is said to come from.

use std::collections::HashSet;

/// Models straighten or curl quotation marks as they copy.
fn fold(c: char) -> impl Iterator<Item = char> {
    let plain = match c {
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        'ς' => 'σ',
        other => other,
    };
    plain.to_lowercase().filter(|c| !c.is_whitespace())
}

/// A text apart from case and spacing.
pub(crate) fn folded(text: &str) -> String {
    if !text.is_ascii() {
        return text.chars().flat_map(fold).collect();
    }
    let mut folded = text.to_ascii_lowercase();
    folded.retain(|c| !c.is_whitespace());
    folded
}

/// Each run of digits with its decimal points, and without commas between thousands.
fn numbers(text: &str) -> impl Iterator<Item = String> {
    let runs = text
        .split(|c: char| !c.is_numeric() && c != '.' && c != ',')
        .map(|run| run.trim_matches(['.', ',']));
    runs.filter(|run| !run.is_empty()).flat_map(|run| {
        let is_grouped = run
            .split(',')
            .skip(1)
            .all(|group| group.split('.').next().is_some_and(|digits| digits.len() == 3));
        if is_grouped {
            vec![run.replace(',', "")]
        } else {
            run.split(',').map(str::to_owned).collect()
        }
    })
}

/// The same, with a minus before each that has one of its own.
fn signed_numbers(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| c.is_whitespace() || "(:=".contains(c)).flat_map(|word| {
        let is_negative = word.strip_prefix(['-', '−']).is_some_and(|rest| {
            rest.trim_start_matches(['$', '€', '£']).starts_with(char::is_numeric)
        });
        numbers(word).enumerate().map(move |(at, number)| {
            if is_negative && at == 0 { format!("-{number}") } else { number }
        })
    })
}

/// Words such as `ORD-17`, `retry_policy.rs`, `getUser` or `5mg`, in lower case.
pub(crate) fn identifiers(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_@/.-:\\".contains(c));
    let words = words.map(|word| word.trim_matches(|c: char| !c.is_ascii_alphanumeric()));
    let is_identifier = |word: &&str| {
        let is_ordinal = ["st", "nd", "rd", "th"]
            .contains(&word.trim_start_matches(|c: char| c.is_ascii_digit()));
        let is_marked = |c: char| c.is_ascii_digit() || "_@/.\\".contains(c);
        let has_inner_capital =
            word.split('-').any(|part| part.chars().skip(1).any(|c| c.is_ascii_uppercase()));
        word.contains(|c: char| c.is_ascii_alphabetic())
            && !is_ordinal
            && (word.contains(is_marked) || has_inner_capital)
    };
    words.filter(is_identifier).map(str::to_ascii_lowercase)
}

/// A turn, prepared for checking its facts.
pub(crate) struct Turn<'a> {
    text: &'a str,
    folded: String,
    /// For each byte of `folded`, where its character starts in the text.
    origins: Vec<usize>,
    numbers: HashSet<String>,
}

impl<'a> Turn<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let (mut folded, mut origins) = (String::new(), Vec::new());
        for (at, c) in text.char_indices() {
            folded.extend(fold(c));
            origins.resize(folded.len(), at);
        }
        Self { text, folded, origins, numbers: signed_numbers(text).collect() }
    }

    fn spans(&self, quote: String) -> impl Iterator<Item = [usize; 2]> {
        let found = Vec::from_iter(
            self.folded.match_indices(&quote).filter(|_| !quote.is_empty()).map(|found| found.0),
        );
        found.into_iter().map(move |at| {
            [self.origins[at], self.text.ceil_char_boundary(self.origins[at + quote.len() - 1] + 1)]
        })
    }

    fn has_word(&self, word: &str) -> bool {
        let is_inside = |c: char| c.is_ascii_alphanumeric() || c == '_';
        self.spans(word.to_owned()).any(|[start, end]| {
            !self.text[..start].ends_with(is_inside) && !self.text[end..].starts_with(is_inside)
        })
    }

    /// The quote's span in bytes, or why the fact is rejected.
    pub(crate) fn check(&self, fact: &str, quote: &str) -> Result<[usize; 2], String> {
        let span = self
            .spans(folded(quote))
            .next()
            .ok_or("its quote is not in the turn; copy the words exactly")?;
        let invented = signed_numbers(fact)
            .find(|number| !self.numbers.contains(number))
            .or_else(|| identifiers(fact).find(|word| !self.has_word(word)));
        invented
            .map_or(Ok(span), |word| Err(format!("{:?} is not in the turn", format!("{word:.80}"))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn ascii_folds_as_any_text_does(text in "[\\x00-\\x7f]*") {
            assert_eq!(folded(&text), String::from_iter(text.chars().flat_map(fold)));
        }
    }

    #[test]
    fn a_fact_needs_its_quote_and_may_invent_no_number_or_identifier() {
        let text = "Åsa’s DB is on  port 5433 at pg.example.org; pay 1,200.50 by the 14th, 5 mg, ref AB-17, at -40.";
        let check = |fact| {
            Turn::new(text)
                .check(fact, "åsa's db IS on\nport")
                .map(|[start, end]| &text[start..end])
        };
        for fact in [
            "At −40",
            "Port 5433.",
            "1200.50 is due on May 14",
            "Host: PG.example.org",
            "Take 5mg",
            "ab-17",
        ] {
            assert_eq!(check(fact), Ok("Åsa’s DB is on  port"), "{fact}");
        }
        for fact in [
            "At 40",
            "Port -5433",
            "Port 543",
            "1,200",
            "pg.example.com",
            "5g",
            "AC-17",
            "getPort",
            "g.example.org",
        ] {
            assert!(check(fact).is_err(), "{fact}");
        }
        assert!(
            Turn::new(text).check("x", " ").is_err()
                && Turn::new(text).check("x", "on the port").is_err()
        );
    }
}
