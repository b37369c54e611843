use clap::{Args, CommandFactory};
use clap_complete::Shell;
use tallygram::Result;
use tallygram::store::Output;

use crate::Cli;

/// Print the script that makes a shell complete commands and options
#[derive(Args)]
#[command(after_help = "Examples:\n  \
    tallygram completions bash >~/.local/share/bash-completion/completions/tallygram\n  \
    tallygram completions fish >~/.config/fish/completions/tallygram.fish")]
pub struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "tallygram", &mut script);
        Output::stdout().write(&script)
    }
}
