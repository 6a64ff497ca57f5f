//! TREC's loose SGML, which no XML parser takes: tags may be left open, and `<` and `&` stand bare.

use std::borrow::Cow;

pub(super) enum Token<'a> {
    /// The name in lower case, with a `/` in front if it closes; and its attributes.
    Tag(String, &'a str),
    Text(Cow<'a, str>),
}

/// The inside of the tag that the text starts with. `x<y and z>0` holds none.
fn tag(text: &str) -> Option<(&str, &str, &str)> {
    let text = text.strip_prefix('<')?;
    let (inside, rest) = text.split_at(text.find(['<', '>'])?);
    let (name, attributes) = inside.split_once(char::is_whitespace).unwrap_or((inside, ""));
    let is_name =
        name.trim_start_matches(['/', '!', '?']).starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "/!?-_:".contains(c));
    let is_sound =
        attributes.contains('=') || attributes.trim().len() <= 1 || name.starts_with('!');
    Some((name, attributes, rest.strip_prefix('>')?)).filter(|_| is_name && is_sound)
}

/// Crawled pages leave comments open, so the end of a document ends one too.
fn after_comment(comment: &str) -> &str {
    let mut rests = comment.match_indices(['-', '<']).map(|(at, _)| &comment[at..]);
    let ends_document =
        |rest: &&str| rest.get(..6).is_some_and(|tag| tag.eq_ignore_ascii_case("</doc>"));
    rests
        .find_map(|rest| rest.strip_prefix("-->").or(Some(rest).filter(ends_document)))
        .unwrap_or("")
}

fn next_token(text: &str) -> Option<(Token<'_>, &str)> {
    let until = |start: &str, end: &str| {
        text.strip_prefix(start).map(|inside| inside.split_once(end).unwrap_or((inside, "")))
    };
    Some(if let Some(comment) = text.strip_prefix("<!--") {
        (Token::Text(" ".into()), after_comment(comment))
    } else if let Some((data, rest)) = until("<![CDATA[", "]]>") {
        (Token::Text(data.into()), rest)
    } else if let Some((name, attributes, rest)) = tag(text) {
        (Token::Tag(name.to_ascii_lowercase(), attributes), rest)
    } else {
        let first = text.chars().next()?.len_utf8();
        let (run, rest) =
            text.split_at(text[first..].find('<').map_or(text.len(), |at| first + at));
        (Token::Text(html_escape::decode_html_entities(run)), rest)
    })
}

/// Each token, with the line on which it starts.
pub(super) fn tokens(mut text: &str) -> impl Iterator<Item = (u64, Token<'_>)> {
    let mut line = 1;
    std::iter::from_fn(move || {
        let start = line;
        let (token, rest) = next_token(text)?;
        line += text[..text.len() - rest.len()].matches('\n').count() as u64;
        text = rest;
        Some((start, token))
    })
}

pub(super) fn attribute<'a>(attributes: &'a str, name: &str) -> Option<&'a str> {
    let pair = attributes
        .split_whitespace()
        .filter_map(|pair| pair.split_once('='))
        .find(|pair| pair.0 == name)?;
    Some(pair.1.trim_matches(['"', '\'']))
}
