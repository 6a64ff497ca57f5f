//! A Markdown text, cut into the blocks that a reader sees.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};
use std::ops::Range;

/// What these enclose is no one's note.
const HIDDEN: [[&str; 2]; 2] = [["<!--", "-->"], ["<system-reminder>", "</system-reminder>"]];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Heading(HeadingLevel),
    Paragraph,
    Item,
    Row,
    Code,
    Rule,
    FrontMatter,
}

pub(crate) struct Block {
    pub(crate) kind: Kind,
    /// Without the marks that make it this kind. Only a rule has none.
    pub(crate) words: String,
    pub(crate) line: usize,
}

/// Its line breaks stay, so that lines keep their numbers.
fn without_hidden(text: &str) -> String {
    let is_code = |event: &Event| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    let code = Vec::from_iter(
        Parser::new(text).into_offset_iter().filter(|it| is_code(&it.0)).map(|it| it.1),
    );
    let mut shown = String::new();
    let mut copied = 0;
    let mut kinds = HIDDEN.to_vec();
    for (at, _) in text.match_indices('<') {
        let in_code =
            code.get(code.partition_point(|span| span.end <= at)).is_some_and(|it| it.start <= at);
        let kind = kinds.iter().position(|[opening, _]| text[at..].starts_with(opening));
        let Some(kind) = kind.filter(|_| at >= copied && !in_code) else { continue };
        let closing = kinds[kind][1];
        let Some(length) = text[at..].find(closing) else {
            kinds.remove(kind);
            continue;
        };
        shown += &text[copied..at];
        shown.extend(text[at..at + length].matches('\n'));
        copied = at + length + closing.len();
    }
    shown + &text[copied..]
}

/// Where each outermost block lies. A table's head is a row of its own.
fn spans(text: &str) -> Vec<(Kind, Range<usize>)> {
    let mut options = Options::ENABLE_TABLES;
    options.set(Options::ENABLE_YAML_STYLE_METADATA_BLOCKS, text.starts_with("---"));
    let mut spans = Vec::<(Kind, Range<usize>)>::new();
    for (event, span) in Parser::new_ext(text, options).into_offset_iter() {
        let kind = match event {
            _ if spans.last().is_some_and(|last| span.start < last.1.end) => continue,
            Event::Start(Tag::List(_) | Tag::Table(_)) => continue,
            Event::Start(Tag::Heading { level, .. }) => Kind::Heading(level),
            Event::Start(Tag::Item) => Kind::Item,
            Event::Start(Tag::TableHead | Tag::TableRow) => Kind::Row,
            Event::Start(Tag::CodeBlock(_)) => Kind::Code,
            Event::Start(Tag::MetadataBlock(_)) if span.start == 0 => Kind::FrontMatter,
            Event::Start(_) => Kind::Paragraph,
            Event::Rule => Kind::Rule,
            _ => continue,
        };
        spans.push((kind, span));
    }
    spans
}

fn cells(row: &str) -> Vec<String> {
    let row = row.trim().replace("\\|", "\0");
    let row = row.strip_prefix('|').unwrap_or(&row);
    row.split('|').map(|cell| cell.trim().replace('\0', "|")).collect()
}

/// Each cell after the name of its column.
fn row_words(head: &str, row: &str) -> String {
    let names = cells(head).into_iter().chain(std::iter::repeat(String::new()));
    let named = names.zip(cells(row)).filter(|(_, cell)| !cell.is_empty());
    let named =
        named.map(|(name, cell)| if name.is_empty() { cell } else { format!("{name}: {cell}") });
    Vec::from_iter(named).join("; ")
}

impl Block {
    fn new(kind: Kind, source: &str, line: usize) -> Self {
        let source = source.trim();
        // People also write a heading as a short line in bold.
        let bold = source.strip_prefix("**").and_then(|rest| rest.strip_suffix("**"));
        let bold = bold.filter(|it| it.len() < 60 && !it.contains(['*', '\n', '.', '!', ':']));
        let (kind, words) = match (kind, bold) {
            (Kind::Paragraph, Some(title)) => (Kind::Heading(HeadingLevel::H6), title),
            (Kind::Heading(_), _) if source.starts_with('#') => {
                (kind, source.trim_start_matches('#').trim_end_matches(" #"))
            }
            (Kind::Heading(_), _) => (kind, source.rsplit_once('\n').map_or(source, |it| it.0)),
            (Kind::Item, _) => (kind, source.split_once(char::is_whitespace).map_or("", |it| it.1)),
            (Kind::FrontMatter, _) => (kind, source.trim_matches(['-', '.'])),
            (Kind::Rule, _) => (kind, ""),
            _ => (kind, source),
        };
        Self {
            kind,
            words: Vec::from_iter(words.trim().lines().map(str::trim_end)).join("\n"),
            line,
        }
    }
}

/// `text` has `\n` for each line break.
pub(crate) fn blocks(text: &str) -> Vec<Block> {
    let text = without_hidden(text);
    let mut spans = spans(&text);
    spans.push((Kind::Rule, text.len()..text.len()));
    let mut blocks = Vec::new();
    let mut line = 1;
    let mut end = 0;
    let mut head = "";
    for (at, (kind, span)) in spans.iter().enumerate() {
        // The parser passes over footnotes and the definitions of links.
        for between in text[end..span.start].split_inclusive('\n') {
            blocks.extend(
                between
                    .contains(char::is_alphanumeric)
                    .then(|| Block::new(Kind::Paragraph, between, line)),
            );
            line += usize::from(between.ends_with('\n'));
        }
        let source = &text[span.clone()];
        let dashes = |span: &Range<usize>| {
            text[span.end..]
                .lines()
                .next()
                .is_some_and(|it| it.contains('-') && !it.contains(char::is_alphanumeric))
        };
        if *kind != Kind::Row {
            blocks.push(Block::new(*kind, source, line));
            head = "";
        } else if (head.is_empty() || text[..span.start].ends_with("\n\n")) && dashes(span) {
            head = source;
            blocks.extend(
                (spans[at + 1].0 != Kind::Row).then(|| Block::new(Kind::Row, source, line)),
            );
        } else {
            blocks.push(Block::new(Kind::Row, &row_words(head, source), line));
        }
        line += source.matches('\n').count();
        end = span.end;
    }
    blocks.retain(|block| block.kind == Kind::Rule || !block.words.is_empty());
    blocks
}
