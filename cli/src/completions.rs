//! `hedgerow completions`: prints a shell completion script.

use std::io::{self, Write};

use clap::Args;
use clap_complete::Shell;

use crate::error::CliResult;

const EXAMPLES: &str = "\
Examples:
  hedgerow completions bash > ~/.local/share/bash-completion/completions/hedgerow
  hedgerow completions zsh > ~/.zfunc/_hedgerow
  hedgerow completions fish > ~/.config/fish/completions/hedgerow.fish";

/// Print a shell completion script for hedgerow's commands and options
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub(crate) fn run(self, mut command: clap::Command) -> CliResult {
        // The script is buffered because `generate` panics if standard output is closed.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "hedgerow", &mut script);
        Ok(io::stdout().write_all(&script)?)
    }
}
