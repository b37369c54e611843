//! The flags of `lmplz` that take several values.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};

const PRUNE: &str = "prune";
const FALLBACK: &str = "discount_fallback";
const LOOSE: &str = "loose";

/// KenLM reads `--prune=0 1` as `--prune 0 1`. For clap the list ends at the `0`, so the arguments
/// that directly follow a list are put back in it.
#[derive(Default)]
pub struct Lists {
    pub prune: Vec<String>,
    pub discount_fallback: Vec<String>,
    /// The arguments that follow no list.
    pub strays: Vec<String>,
}

impl Args for Lists {
    fn augment_args(command: Command) -> Command {
        let list = |name| Arg::new(name).action(ArgAction::Append);
        command.args([
            list(PRUNE).long(PRUNE).num_args(1..).value_name("COUNT").help(
                "Leave out n-grams seen this often or less: a count for each order, the last for the rest",
            ),
            list(FALLBACK).long(FALLBACK).num_args(0..).value_name("D").help(
                "The discounts for an order whose counts give none [default: 0.5 1 1.5]",
            ),
            list(LOOSE).hide(true),
        ])
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Lists {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let placed = |name| {
            let values = matches.get_many::<String>(name).into_iter().flatten();
            let places = matches.indices_of(name).into_iter().flatten();
            places.zip(values).map(move |(place, value)| (place, name, value))
        };
        let mut values = Vec::from_iter([PRUNE, FALLBACK, LOOSE].into_iter().flat_map(placed));
        values.sort_unstable();
        let (mut lists, mut last) = (Self::default(), (0, LOOSE));
        for (place, name, value) in values {
            last = (place, if name == LOOSE && place == last.0 + 1 { last.1 } else { name });
            match last.1 {
                // Scripts that build a command line from parts pass empty ones.
                _ if value.is_empty() => {}
                PRUNE => lists.prune.push(value.clone()),
                FALLBACK => lists.discount_fallback.push(value.clone()),
                _ => lists.strays.push(value.clone()),
            }
        }
        Ok(lists)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|lists| *self = lists)
    }
}
