//! The `bulkcast` command. `docs/cli.md` is its manual.

mod command;
mod compare;
mod options;
mod output;
mod picture;
mod progress;
mod scene;
mod stream;
mod vector;

use std::process::ExitCode;

use clap::Parser;

use command::Cli;
use options::Usage;

fn main() -> ExitCode {
    let Err(error) = Cli::parse().command.run() else { return ExitCode::SUCCESS };
    if output::is_broken_pipe(&error) {
        return ExitCode::SUCCESS;
    }
    output::note(format_args!("error: {error:#}"));
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}
