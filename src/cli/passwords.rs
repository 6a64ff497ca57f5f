//! A database's URL that is given in the wrong place must not be quoted, since it may have a password.

use std::ffi::OsString;

fn urls(arguments: &[OsString]) -> impl Iterator<Item = &str> {
    arguments.iter().filter_map(|argument| {
        let argument = argument.to_str()?;
        let start = ["postgres://", "postgresql://"].iter().find_map(|it| argument.find(it))?;
        let url = &argument[start..];
        let login = url.split_once("://")?.1.split_once('@').unwrap_or_default().0;
        (login.contains(':') || url.contains("password=")).then_some(url)
    })
}

pub(super) fn are_in(message: &str, arguments: &[OsString]) -> bool {
    urls(arguments).any(|url| message.contains(url))
}

pub(super) fn hidden(message: String, arguments: &[OsString]) -> String {
    urls(arguments).fold(message, |message, url| message.replace(url, "postgres://…"))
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
    }
}
