//! A Markdown file as notes: one for each paragraph, item of a list and row of a table.

use crate::Note;
use jiff::civil::Date;
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};
use slotwise_context::Secrets;
use std::ops::Range;

/// Titles that say nothing about what stands under them.
const BARE_TITLES: [&str; 9] =
    ["", "memory", "memories", "notes", "note", "readme", "index", "claude", "agents"];
/// A longer heading or lead-in is a note of its own too, and only its start is repeated.
const CONTEXT_BYTES: usize = 300;

enum Block {
    Heading(HeadingLevel),
    Paragraph,
    Item,
    /// With the names of its columns.
    Row(String),
    Code,
    FrontMatter,
}

/// The blocks of a text, in order, with where each lies.
fn blocks(text: &str) -> Vec<(Block, Range<usize>)> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let mut blocks = Vec::new();
    let mut covered = 0;
    let mut columns = "";
    for (event, span) in Parser::new_ext(text, options).into_offset_iter() {
        let Event::Start(tag) = event else { continue };
        let block = match tag {
            _ if span.start < covered => continue,
            Tag::List(_) | Tag::Table(_) => continue,
            Tag::TableHead => {
                columns = &text[span.clone()];
                covered = span.end;
                continue;
            }
            Tag::Heading { level, .. } => Block::Heading(level),
            Tag::Item => Block::Item,
            Tag::TableRow => Block::Row(columns.to_owned()),
            Tag::CodeBlock(_) => Block::Code,
            Tag::MetadataBlock(_) => Block::FrontMatter,
            _ => Block::Paragraph,
        };
        covered = span.end;
        blocks.push((block, span));
    }
    blocks
}

/// The day at the start of a heading or a file's name.
fn day_of(title: &str) -> Option<Date> {
    title.get(..10).filter(|day| day.matches('-').count() == 2)?.parse().ok()
}

fn cells(row: &str) -> Vec<String> {
    let row = row.trim().replace("\\|", "\0");
    let row = row.strip_prefix('|').unwrap_or(&row);
    row.split('|').map(|cell| cell.trim().replace('\0', "|")).collect()
}

/// What people cannot see in the page is not their note.
fn without_comments(text: &str) -> String {
    let mut pieces = text.split("<!--");
    let first = pieces.next().unwrap_or_default();
    let rest = pieces.map(|it| it.split_once("-->").map_or(it, |(_, after)| after));
    [first].into_iter().chain(rest).collect()
}

impl Block {
    /// Its words, without the marks that make it this kind of block.
    fn words(&self, source: &str) -> String {
        let source = source.trim();
        let words = match self {
            Self::Code => return source.to_owned(),
            Self::Heading(_) if source.starts_with('#') => {
                source.trim_start_matches('#').trim_end_matches(" #")
            }
            Self::Heading(_) => source.rsplit_once('\n').map_or(source, |(title, _)| title),
            Self::Item => source.split_once(char::is_whitespace).map_or("", |(_, rest)| rest),
            Self::Row(columns) => {
                let named =
                    cells(columns).into_iter().zip(cells(source)).filter(|it| !it.1.is_empty());
                &Vec::from_iter(named.map(|(name, cell)| format!("{name}: {cell}"))).join("; ")
            }
            Self::FrontMatter => source.trim_matches(['-', '.']),
            Self::Paragraph => source,
        };
        without_comments(words).trim().to_owned()
    }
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
    lead_in: Option<String>,
}

impl Context {
    fn note(&self, words: &str, line: usize) -> Note {
        let start = |text: &str| text[..text.floor_char_boundary(CONTEXT_BYTES)].to_owned();
        let titles = self.headings.iter().map(|(_, title)| title.trim_end_matches(':'));
        let is_telling =
            |title: &&str| !BARE_TITLES.contains(&title.to_lowercase().trim_end_matches(".md"));
        let mut text = Vec::from_iter(titles.filter(is_telling).map(start)).join(" > ");
        if !text.is_empty() && !words.is_empty() {
            text += ": ";
        }
        if let Some(lead_in) = &self.lead_in {
            let from = lead_in.ceil_char_boundary(lead_in.len().saturating_sub(CONTEXT_BYTES));
            text.extend([&lead_in[from..], " "]);
        }
        let day = self.headings.iter().rev().find_map(|(_, title)| day_of(title)).or(self.day);
        Note { text: text + words, day, line }
    }
}

/// `title` is the file's name, which stands in for a first heading.
pub(crate) fn read(text: &str, title: &str) -> Vec<Note> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let blocks = blocks(&text);
    let mut context = Context { day: day_of(title), ..Context::default() };
    if !blocks.iter().any(|(block, _)| matches!(block, Block::Heading(HeadingLevel::H1))) {
        context.headings.push((None, title.to_owned()));
    }
    let mut notes = Vec::new();
    let mut line = 1;
    let mut counted = 0;
    for (at, (block, span)) in blocks.iter().enumerate() {
        line += text[counted..span.start].matches('\n').count();
        counted = span.start;
        let mut words = block.words(&text[span.clone()]);
        let next = blocks.get(at + 1).map(|(next, _)| next);
        match block {
            Block::Heading(level) => {
                context.lead_in = None;
                context.headings.retain(|(above, _)| *above < Some(*level));
                let is_alone =
                    next.is_none_or(|it| matches!(it, Block::Heading(next) if next <= level));
                notes.extend(
                    (is_alone || words.len() > CONTEXT_BYTES).then(|| context.note(&words, line)),
                );
                context.headings.push((Some(*level), words));
                continue;
            }
            Block::FrontMatter => {
                let (day, others) = front_matter(&words);
                context.day = day.or(context.day);
                words = others;
            }
            Block::Paragraph => {
                // A value may stand in the paragraph after its name, but only in the next.
                let before = at.checked_sub(1).map(|before| &blocks[before].0);
                context.lead_in.take_if(|_| !matches!(before, Some(Block::Paragraph)));
                let leads = words.trim_end_matches(['*', '_']).ends_with([':', '：']);
                if leads && next.is_some_and(|next| !matches!(next, Block::Heading(_))) {
                    let words =
                        context.lead_in.take().map_or(words.clone(), |it| format!("{it} {words}"));
                    notes.extend((words.len() > CONTEXT_BYTES).then(|| context.note(&words, line)));
                    context.lead_in = Some(words);
                    continue;
                }
            }
            Block::Item | Block::Row(_) | Block::Code => {}
        }
        notes.extend((!words.is_empty()).then(|| context.note(&words, line)));
        context.lead_in.take_if(|_| matches!(block, Block::Paragraph | Block::Code));
    }
    let mut secrets = Secrets::default();
    for note in &mut notes {
        secrets.hide(&mut note.text);
    }
    notes.retain(|note| !note.text.trim().is_empty());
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
    fn a_day_comes_from_a_heading_or_else_the_front_matter_or_the_name() {
        let days =
            |text, title| Vec::from_iter(read(text, title).iter().map(|it| it.day.unwrap().day()));
        assert_eq!(days("Rain.\n## 2031-04-10 Friday\nSun.", "2031-04-09"), [9, 10]);
        assert_eq!(days("---\ndate: \"2031-04-11\"\n---\n# Walk\nFog.", "2031-04-09"), [11]);
    }
}
