//! The `hedgerow` command, with this crate's plugins linked in.

use hedgerow_custom as _;

fn main() -> std::process::ExitCode {
    hedgerow_cli::run(std::env::args_os()).into()
}
