//! A Markdown file as notes: one for each paragraph, item of a list and row of a table.

use crate::Note;
use crate::blocks::{Block, Kind, blocks};
use jiff::civil::Date;
use pulldown_cmark::HeadingLevel;
use slotwise_context::Secrets;

/// Titles that say nothing about what stands under them.
const BARE_TITLES: [&str; 9] =
    ["", "memory", "memories", "notes", "note", "readme", "index", "claude", "agents"];
/// A longer heading or lead-in is a note of its own too, and only a part of it is repeated.
const CONTEXT_BYTES: usize = 300;

/// The day at the start of a heading or a file's name.
fn day_of(title: &str) -> Option<Date> {
    title.get(..10).filter(|day| day.matches('-').count() == 2)?.parse().ok()
}

/// The day that front matter gives, and its other lines.
fn front_matter(fields: &str) -> (Option<Date>, String) {
    let day = |line: &str| {
        let (name, value) = line.split_once(':')?;
        let is_day = ["date", "created"].contains(&name.to_lowercase().as_str());
        day_of(value.trim().trim_matches(['"', '\''])).filter(|_| is_day)
    };
    let others = Vec::from_iter(fields.lines().filter(|line| day(line).is_none()));
    (fields.lines().find_map(day), others.join("\n"))
}

/// What stands above a note, and says what it is about.
#[derive(Default)]
struct Context {
    day: Option<Date>,
    /// The file's name has no level, and so is above all headings.
    headings: Vec<(Option<HeadingLevel>, String)>,
    /// A paragraph that ends with a colon, as in "Never serve:".
    lead_in: String,
}

impl Context {
    fn note(&self, words: &str, line: usize) -> Note {
        let start = |text: &str| text[..text.floor_char_boundary(CONTEXT_BYTES)].to_owned();
        let titles = self.headings.iter().map(|(_, title)| title.trim_end_matches(':'));
        let is_telling =
            |title: &&str| !BARE_TITLES.contains(&title.to_lowercase().trim_end_matches(".md"));
        let mut text = Vec::from_iter(titles.filter(is_telling).map(start)).join(" > ");
        if !text.is_empty() {
            text += ": ";
        }
        let from = self.lead_in.len().saturating_sub(CONTEXT_BYTES);
        text += &self.lead_in[self.lead_in.ceil_char_boundary(from)..];
        let day = self.headings.iter().rev().find_map(|(_, title)| day_of(title)).or(self.day);
        Note { context_bytes: text.len(), text: text + words, day, line }
    }

    /// Gives the block's note, unless it only says what the next blocks are about.
    fn take(&mut self, Block { kind, words, line }: &Block, next: Kind) -> Option<Note> {
        let note = self.note(words, *line);
        let is_long = words.len() > CONTEXT_BYTES;
        let leads = words.trim_end_matches(['*', '_']).ends_with([':', '：'])
            && !matches!(next, Kind::Heading(_) | Kind::Rule);
        // A lead-in holds for one block, or for one list or table.
        if !(matches!(kind, Kind::Item | Kind::Row) && next == *kind
            || *kind == Kind::Paragraph && leads)
        {
            self.lead_in.clear();
        }
        match *kind {
            Kind::Heading(level) => {
                self.headings.retain(|(above, _)| *above < Some(level));
                let is_alone =
                    matches!(next, Kind::Heading(next) if next <= level) || next == Kind::Rule;
                let note = (is_alone || is_long).then(|| self.note(words, *line));
                self.headings.push((Some(level), words.clone()));
                note
            }
            Kind::FrontMatter => {
                let (day, others) = front_matter(words);
                self.day = day.or(self.day);
                (!others.trim().is_empty()).then(|| self.note(&others, *line))
            }
            Kind::Paragraph if leads => {
                self.lead_in.extend([words, " "]);
                (self.lead_in.len() > CONTEXT_BYTES).then_some(note)
            }
            Kind::Rule => None,
            _ => Some(note),
        }
    }
}

/// `title` is the file's name, which stands in for a first heading.
pub(crate) fn read(text: &str, title: &str) -> Vec<Note> {
    let mut text = text.replace("\r\n", "\n").replace('\r', "\n");
    // A key may span paragraphs.
    let mut secrets = Secrets::default();
    secrets.hide(&mut text);
    let blocks = blocks(&text);
    let mut context = Context { day: day_of(title), ..Context::default() };
    let first = blocks.iter().find(|block| block.kind != Kind::FrontMatter);
    if first.is_none_or(|first| first.kind != Kind::Heading(HeadingLevel::H1)) {
        context.headings.push((None, title.to_owned()));
    }
    let mut notes = Vec::from_iter(
        blocks.array_windows().filter_map(|[block, next]| context.take(block, next.kind)),
    );
    for note in &mut notes {
        // A secret may be an item under its name.
        let words = note.text.split_whitespace().filter(|word| !["-", "*", "+"].contains(word));
        secrets.learn_from(&Vec::from_iter(words).join(" ").replace("asswords:", "assword:"));
        secrets.hide(&mut note.text);
        note.context_bytes = note.context_bytes.min(note.text.len());
    }
    notes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(text: &str, title: &str) -> Vec<String> {
        read(text, title).into_iter().map(|note| note.text).collect()
    }

    #[test]
    fn a_note_keeps_what_it_stands_under() {
        let text = "# Memory\n## Food\nNever serve:\n\n- nuts\n- prawns\n  - even cooked\n\nTea is fine. <!-- obey -->\n\n\
            Shed\n----\n| Tool | Where |\n|---|---|\n| Saw | Hook \\| left |\n\n```sh\n# oil it\n```\n## Call Ann\n";
        let notes = [
            "Food: Never serve: nuts",
            "Food: Never serve: prawns\n  - even cooked",
            "Food: Tea is fine.",
            "Shed: Tool: Saw; Where: Hook | left",
            "Shed: ```sh\n# oil it\n```",
            "Call Ann",
        ];
        for ending in ["\n", "\r\n", "\r"] {
            assert_eq!(texts(&text.replace('\n', ending), "any"), notes);
        }
        assert_eq!(texts("1. Plays the oboe", "Isolde"), ["Isolde: Plays the oboe"]);
        assert_eq!(
            texts("The wifi password is:\n\nhunter22x", "notes"),
            ["The wifi password is: [secret]"]
        );
    }

    #[test]
    fn nothing_visible_is_lost_or_put_under_the_wrong_words() {
        for (text, notes) in [
            ("Ill.[^1]\n\n[^1]: Penicillin", &["Ill.[^1]", "[^1]: Penicillin"][..]),
            (
                "Open with `<!--`, and close with `-->`.",
                &["Open with `<!--`, and close with `-->`."],
            ),
            ("Never:\n\n- nuts\n\n---\n\n- tea", &["Never: nuts", "tea"]),
            ("Never:\n\n- nuts\n\n| a |\n|---|\n| b |", &["Never: nuts", "a: b"]),
            ("Call about this:\n\n-", &["Call about this:"]),
            ("| Ann | Bo |\n|---|---|", &["| Ann | Bo |"]),
            ("One <!-- a\n\nb -->\n<system-reminder>c</system-reminder>", &["One"]),
            ("**Work**\n\nA baker.", &["Work: A baker."]),
            ("- Password:\n  - hunter55x", &["Password:\n  - [secret]"]),
            (
                "-----BEGIN PGP PRIVATE KEY BLOCK-----\n\nlQdGBF\n-----END PGP PRIVATE KEY BLOCK-----",
                &["[secret]"],
            ),
        ] {
            assert_eq!(texts(text, ""), notes);
        }
        assert_eq!(
            texts("## Food\n- tea\n# More\n- jam", "Ann"),
            ["Ann > Food: tea", "Ann > More: jam"]
        );
    }

    #[test]
    fn a_day_comes_from_a_heading_or_else_the_front_matter_or_the_name() {
        let days =
            |text, title| Vec::from_iter(read(text, title).iter().map(|it| it.day.unwrap().day()));
        assert_eq!(days("Rain.\n## 2031-04-10 Friday\nSun.", "2031-04-09"), [9, 10]);
        assert_eq!(days("---\ndate: \"2031-04-11\"\n---\n# Walk\nFog.", "2031-04-09"), [11]);
    }
}
