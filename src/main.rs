//! The `slotwise` command. Its code is in the library, so that the Python package can offer it too.

fn main() -> std::process::ExitCode {
    slotwise::cli::main(&Vec::from_iter(std::env::args_os())).into()
}
