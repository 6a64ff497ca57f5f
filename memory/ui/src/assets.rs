//! The page's files, built into the binary.

pub(crate) struct Asset {
    pub(crate) path: &'static str,
    pub(crate) media_type: &'static str,
    pub(crate) text: &'static str,
}

/// Each of these files in `page/`, at a path of its own name.
macro_rules! files {
    ($media_type:literal: $($name:literal),*) => {
        [$(Asset {
            path: concat!("/", $name),
            media_type: $media_type,
            text: include_str!(concat!("../page/", $name)),
        }),*]
    };
}

pub(crate) fn all() -> impl Iterator<Item = Asset> {
    let [index] = files!("text/html; charset=utf-8": "index.html");
    let images = files!("image/svg+xml": "icon.svg");
    let styles = files!("text/css; charset=utf-8": "base.css", "layout.css", "memories.css");
    let scripts = files!("text/javascript; charset=utf-8":
        "actions.js", "api.js", "card.js", "details.js", "dialog.js", "dom.js", "forget.js",
        "main.js", "notice.js", "pair.js", "profile.js", "reasons.js", "scopes.js", "search.js",
        "settle.js", "timeline.js", "words.js"
    );
    [Asset { path: "/", ..index }].into_iter().chain(images).chain(styles).chain(scripts)
}
