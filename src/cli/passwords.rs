//! A database's URL that is given in the wrong place must not be quoted, since it may have a password.

use std::ffi::OsString;

/// What stands before the host.
fn login_of(url: &str) -> &str {
    url.rsplit_once('@').unwrap_or_default().0
}

fn urls(arguments: &[OsString]) -> impl Iterator<Item = &str> {
    arguments.iter().filter_map(|argument| {
        let argument = argument.to_str()?;
        let start = ["postgres://", "postgresql://"].iter().find_map(|it| argument.find(it))?;
        let url = &argument[start..];
        (login_of(url).matches(':').count() > 1 || url.contains("password=")).then_some(url)
    })
}

pub(super) fn are_in(message: &str, arguments: &[OsString]) -> bool {
    urls(arguments).any(|url| message.contains(url))
}

pub(super) fn hidden(message: String, arguments: &[OsString]) -> String {
    // A URL that was taken for a path is also quoted by its folder.
    let parts = urls(arguments).flat_map(|url| [url, login_of(url)]);
    parts
        .filter(|it| !it.is_empty())
        .fold(message, |message, it| message.replace(it, "postgres://…"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_url_with_a_password_is_hidden() {
        let arguments =
            ["--out=postgres://ann:heron@db/m", "postgres://ann@db/m"].map(OsString::from);
        let message = "neither postgres://ann:heron@db/m nor postgres://ann@db/m";
        assert_eq!(
            hidden(message.into(), &arguments),
            "neither postgres://… nor postgres://ann@db/m"
        );
        assert_eq!(hidden("in postgres://ann:heron@db".into(), &arguments), "in postgres://…@db");
    }
}
