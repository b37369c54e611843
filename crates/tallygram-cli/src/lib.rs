//! The `tallygram` command as a function, so that other packages can ship it too.

mod align;
mod allocator;
mod args;
mod completions;
mod docs;
mod kenlm;
mod lm;
mod plot_args;
mod progress;
mod session;
#[cfg(unix)]
mod signals;
mod spelling;
mod stats;

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::num::{IntErrorKind, ParseFloatError, ParseIntError};
use std::path::Path;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};
use session::{Session, SessionArgs};
use tallygram::Error;

const BAD_INPUT: u8 = 1;
const BAD_USAGE: u8 = 2;
const INTERRUPTED: u8 = 130;

/// Probabilities of text from counts.
#[derive(Parser)]
#[command(name = "tallygram", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    session: SessionArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Train n-gram language models and score text with them
    #[command(subcommand)]
    Lm(lm::Command),
    /// Vectorise documents, search them, match two lists and find duplicates
    #[command(subcommand)]
    Docs(docs::Command),
    /// Align the words of parallel text
    #[command(subcommand)]
    Align(align::Command),
    /// Estimate probabilities from counts, and see what a prior does
    #[command(subcommand)]
    Stats(stats::Command),
    Lmplz(kenlm::Lmplz),
    Query(kenlm::Query),
    #[command(name = "build_binary")]
    BuildBinary(kenlm::BuildBinary),
    #[command(name = "fast_align")]
    FastAlign(align::FastAlign),
    Completions(completions::Completions),
}

/// Runs the command line `args`, whose first is the program's name, and returns the exit status.
pub fn run(args: impl IntoIterator<Item: Into<OsString> + Clone>) -> u8 {
    allocator::exit_on_failure();
    #[cfg(unix)]
    signals::report_as_errors();
    let parsed = Cli::command().try_get_matches_from(args);
    let (cli, matches) = match parsed.and_then(|it| Ok((Cli::from_arg_matches(&it)?, it))) {
        Ok(parsed) => parsed,
        Err(usage) => return reported_usage(&usage),
    };
    let session = Session::new(cli.session);
    if let Err(error) = session.outputs().protect(sentencepiece_file(&matches)) {
        return reported(&error);
    }
    let outcome = match cli.command {
        Command::Lm(command) => command.run(&session),
        Command::Docs(command) => command.run(&session),
        Command::Align(command) => command.run(&session),
        Command::FastAlign(command) => command.run(&session),
        Command::Lmplz(command) => command.run(&session),
        Command::Query(command) => command.run(&session),
        Command::BuildBinary(command) => command.run(&session),
        Command::Stats(command) => command.run(&session),
        Command::Completions(command) => command.run(),
    };
    session.clear_progress();
    // A reader that has closed its pipe has had all that it wants.
    let is_closed = |error: &Error| matches!(error, Error::Io { source, .. } if source.kind() == ErrorKind::BrokenPipe);
    let outcome = outcome.or_else(|error| if is_closed(&error) { Ok(()) } else { Err(error) });
    match outcome.and_then(|()| session.outputs().commit()) {
        Ok(()) => 0,
        Err(Error::Interrupted) => INTERRUPTED,
        Err(error) => reported(&error),
    }
}

/// The file that `--tokens` names. It has been read by now, and no output may replace it.
fn sentencepiece_file(mut matches: &ArgMatches) -> Option<&Path> {
    while let Some((_, inner)) = matches.subcommand() {
        matches = inner;
    }
    let tokens = matches.try_get_raw("tokens").ok()??.next_back()?;
    tokens.to_str()?.strip_prefix("sentencepiece:").map(Path::new)
}

/// Prints help or a mistake in the command line, and returns the exit status.
fn reported_usage(usage: &clap::Error) -> u8 {
    let cause = std::error::Error::source(usage);
    if let Some(error) = cause.and_then(|cause| cause.downcast_ref()) {
        return reported(error);
    }
    let _ = match cause.and_then(|cause| Some((cause.to_string(), number_wanted(cause)?))) {
        Some((cause, remedy)) => {
            write!(std::io::stderr(), "{}", usage.to_string().replace(&cause, remedy))
        }
        None => usage.print(),
    };
    if usage.use_stderr() { BAD_USAGE } else { 0 }
}

/// The remedy, in place of Rust's own words, such as "number would be zero for non-zero type".
fn number_wanted(cause: &(dyn std::error::Error + 'static)) -> Option<&'static str> {
    match cause.downcast_ref().map(ParseIntError::kind) {
        Some(IntErrorKind::Zero) => Some("give a whole number from 1 up"),
        Some(IntErrorKind::PosOverflow) => Some("give a smaller number"),
        Some(_) => Some("give a whole number, without a sign"),
        None => cause.is::<ParseFloatError>().then_some("give a number, such as 0.5"),
    }
}

/// Prints an error, and returns its exit status.
fn reported(error: &Error) -> u8 {
    let words = spelling::spelled(&error.message());
    let words = match error {
        Error::Io { source, .. } if source.kind() == ErrorKind::OutOfMemory => {
            format!("out of memory. {}", allocator::REMEDY)
        }
        Error::Io { source, .. } if source.kind() == ErrorKind::FileTooLarge => {
            format!("{words}. Raise `ulimit -f`, or use another disk")
        }
        _ => words,
    };
    let _ = writeln!(std::io::stderr(), "error: {words}");
    if matches!(error, Error::InvalidOption { .. }) { BAD_USAGE } else { BAD_INPUT }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    fn check_examples(command: &clap::Command) {
        if command.has_subcommands() {
            return command.get_subcommands().for_each(check_examples);
        }
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        // Parsing reads a SentencePiece file, and this one does not exist.
        let help = help.replace("\\\n", "").replace("sentencepiece:en.sp.model", "words");
        let examples = Vec::from_iter(help.lines().filter(|line| line.starts_with("  tallygram ")));
        assert!(!examples.is_empty(), "{} has no example", command.get_name());
        for example in examples {
            let words = shlex::split(example).unwrap().into_iter();
            let parsed =
                Cli::try_parse_from(words.take_while(|word| !word.starts_with(['<', '>', '|'])));
            assert!(parsed.is_ok(), "{example}: {}", parsed.err().unwrap());
        }
    }

    #[test]
    fn every_command_has_an_example_that_it_accepts() {
        Cli::command().debug_assert();
        check_examples(&Cli::command());
    }
}
