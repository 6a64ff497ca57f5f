//! Which terms of a scope a query's absent term may have meant.

/// The fewest characters in the shorter of two inflections, and in a misspelt word.
const LEAST_STEM: usize = 4;
const LEAST_MISSPELT: usize = 5;
/// The most characters that an inflection adds at the end, and at the start.
const ENDING: usize = 3;
const ARTICLE: usize = 2;

/// A bit for each character that a term has. Near terms differ in at most three bits.
pub(super) fn signature(term: &str) -> u32 {
    term.chars().fold(0, |bits, c| bits | 1 << (u32::from(c) % 32))
}

pub(super) fn may_be_near(a: u32, b: u32) -> bool {
    (a ^ b).count_ones() as usize <= ENDING
}

/// Whether a term can have near ones: it is a word, not a number, an identifier or a compound.
pub(super) fn is_plain(term: &str) -> bool {
    term.chars().all(|c| c.is_ascii_lowercase() || !c.is_ascii())
        && (LEAST_STEM..=40).contains(&term.chars().count())
}

pub(super) fn are_near(a: &str, b: &str) -> bool {
    let [mut short, mut long] = [a, b].map(|term| Vec::from_iter(term.chars()));
    if short.len() > long.len() {
        std::mem::swap(&mut short, &mut long);
    }
    let added = long.len() - short.len();
    let same = short.iter().zip(&long).take_while(|(a, b)| a == b).count();
    // In English a prefix makes another word, and often the opposite one.
    let has_article = added <= ARTICLE && !long[0].is_ascii() && long.ends_with(&short);
    let is_slip = match (&short[same..], &long[same..]) {
        ([a, b, rest @ ..], [c, d, other @ ..]) if (a, b, rest) == (d, c, other) => true,
        (rest, other) => {
            other.get(1..) == Some(rest) || (added == 0 && rest.get(1..) == other.get(1..))
        }
    };
    (same == short.len() && added <= ENDING)
        || has_article
        || (is_slip && same > 0 && short.len() >= LEAST_MISSPELT)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn slips_and_inflections_are_near_and_other_words_are_not() {
        for (a, b) in
            [("garag", "garrag"), ("reciev", "receiv"), ("lublin", "lubliniem"), ("كتاب", "الكتاب")]
        {
            assert!(are_near(a, b) && are_near(b, a), "{a}");
        }
        for (a, b) in
            [("wife", "wifi"), ("mother", "bother"), ("lock", "unlock"), ("pass", "passport")]
        {
            assert!(!are_near(a, b), "{a}");
        }
    }

    proptest! {
        #[test]
        fn the_signature_rules_out_no_near_term(stem in "[a-z]{4,7}", ending in "[a-z]{0,3}", cut in 0..2usize) {
            let other = format!("{}{ending}", &stem[..stem.len() - cut]);
            prop_assert!(!are_near(&stem, &other) || may_be_near(signature(&stem), signature(&other)));
        }
    }
}
