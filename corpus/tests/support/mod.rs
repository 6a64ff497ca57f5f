use slotwise_corpus::Input;

/// What `read` returns, and the warnings that it gave.
pub(crate) fn with_warnings<T>(read: impl FnOnce(&Input) -> T) -> (T, Vec<String>) {
    let (sender, warnings) = std::sync::mpsc::channel();
    let input = Input::default().on_warning(move |warning| sender.send(warning).unwrap());
    (read(&input), warnings.try_iter().collect())
}
