//! What a JSON file holds, told by the keys of its first rows.

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

/// So much of a file is looked at.
pub(crate) const START_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    ChatGpt,
    Claude,
    ClaudeMemory,
    ClaudeCode,
    Graph,
}

/// The first row that has all of one line's keys decides.
const SIGNS: [(&[&str], Option<Format>); 18] = [
    // A file of memories may have any other field beside these.
    (&["text"], None),
    (&["memory"], None),
    (&["truth"], None),
    (&["passage"], None),
    (&["mapping"], Some(Format::ChatGpt)),
    (&["chat_messages"], Some(Format::Claude)),
    (&["conversations_memory"], Some(Format::ClaudeMemory)),
    (&["project_memories"], Some(Format::ClaudeMemory)),
    (&["memory_files"], Some(Format::ClaudeMemory)),
    (&["parentuuid"], Some(Format::ClaudeCode)),
    (&["id", "type", "sessionid"], None),
    (&["type", "sessionid"], Some(Format::ClaudeCode)),
    (&["type", "leafuuid"], Some(Format::ClaudeCode)),
    (&["type", "messageid", "snapshot"], Some(Format::ClaudeCode)),
    (&["name", "entitytype"], Some(Format::Graph)),
    (&["name", "observations"], Some(Format::Graph)),
    (&["from", "to", "relationtype"], Some(Format::Graph)),
    (&["entities", "relations"], Some(Format::Graph)),
];

/// Notes each row's keys as they pass, so that a row which is cut off counts too.
struct Keys<'a>(&'a mut Vec<Vec<String>>);

impl<'de> DeserializeSeed<'de> for Keys<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Keys<'_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("rows")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<(), A::Error> {
        while rows.next_element_seed(Keys(self.0))?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let row = self.0.push_mut(Vec::new());
        while let Some(key) = fields.next_key::<String>()? {
            row.push(key.trim().to_ascii_lowercase());
            fields.next_value::<IgnoredAny>()?;
        }
        Ok(())
    }
}

impl Format {
    pub(crate) fn of(start: &[u8]) -> Option<Self> {
        let mut rows = Vec::new();
        let mut json = serde_json::Deserializer::from_slice(start);
        while Keys(&mut rows).deserialize(&mut json).is_ok() {}
        // The first line of JSON Lines may be damaged.
        for line in
            start.split(|&byte| byte == b'\n').skip(1).take(8).filter(|it| it.starts_with(b"{\""))
        {
            _ = Keys(&mut rows).deserialize(&mut serde_json::Deserializer::from_slice(line));
        }
        let sign = rows.iter().find_map(|row| {
            SIGNS.iter().find(|(keys, _)| keys.iter().all(|key| row.iter().any(|it| it == key)))
        });
        sign?.1
    }
}
