//! Opening the browser, without showing the token to the machine's other users.

use std::io::{Result, Write};
use tempfile::NamedTempFile;

/// Anyone can read a process's arguments. So the browser is given a file that only this user can
/// read, and that leads on to the address. The file lasts as long as the value that is returned.
pub(crate) fn open(url: &str) -> Result<NamedTempFile> {
    let mut file = tempfile::Builder::new().prefix("slotwise-").suffix(".html").tempfile()?;
    write!(
        file,
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="referrer" content="no-referrer">
<meta http-equiv="refresh" content="0; url={url}">
<title>Slotwise</title>
<a href="{url}">Open your memories</a>
"#
    )?;
    // Detached, so that Ctrl-C in the terminal does not close the browser.
    open::that_detached(file.path())?;
    Ok(file)
}
