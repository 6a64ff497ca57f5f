//! What some well-known models need, and their files do not say.

/// Granite's vectors crowd together. This is their mean over a mix of notes, chats and abstracts
/// in several languages, and `benches/granite_mean.py` works it out. Stored vectors depend on it,
/// so it never changes.
const GRANITE_MEAN: &str = include_str!("granite_mean.txt");

#[derive(Default)]
pub(crate) struct Habits {
    /// Before a memory, and before a query.
    pub(crate) prompts: [&'static str; 2],
    /// It is taken from each vector.
    pub(crate) mean: Vec<f32>,
    /// Joined with another model, it has no say on a text in another language.
    pub(crate) reads_only_english: bool,
}

impl Habits {
    /// By the last part of a hub name or a folder's path.
    pub(crate) fn of(name: &str) -> Self {
        let name = name.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or(name);
        let name = name.to_ascii_lowercase();
        let mut habits = Self::default();
        let size = name.trim_start_matches("multilingual-").strip_prefix("e5-");
        if size.is_some_and(|size| !size.contains("instruct")) {
            habits.prompts = ["passage: ", "query: "];
        }
        if name == "granite-embedding-97m-multilingual-r2" {
            habits.mean = GRANITE_MEAN.split_whitespace().flat_map(str::parse).collect();
        }
        habits.reads_only_english = name.starts_with("all-minilm-");
        habits
    }
}
