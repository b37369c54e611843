use std::path::PathBuf;

use clap::Args;
use indicatif::HumanCount;
use tallygram::Result;
use tallygram::Summary;
use tallygram::align::{Accuracy, FrequencyClass};

use super::pair_args::{PairArgs, PlacementArgs, read_gold, read_links, read_pairs, text_options};
use crate::args::{TokenArgs, check_stdin_once};
use crate::listing::{Cell, Listing};
use crate::session::Session;

/// Measure links against gold links: precision, recall and alignment error rate
#[derive(Args)]
#[command(group = text_options().requires("by_frequency"))]
#[command(
    after_help = "Example:\n  tallygram align eval links.txt gold.links --by-frequency pairs.txt"
)]
pub struct Eval {
    /// A line of links for each pair, or - for standard input
    links: PathBuf,
    /// Sure links i-j and possible ones i?j or ipj, or lines of `sentence i j S|P` from 1 up
    gold: PathBuf,
    /// Split the figures by how often the source word occurs in these, the aligned pairs
    #[arg(long, value_name = "PAIRS")]
    by_frequency: Option<PathBuf>,
    #[command(flatten)]
    placement: PlacementArgs,
    #[command(flatten)]
    input: PairArgs,
    #[command(flatten)]
    tokens: TokenArgs,
}

impl Eval {
    pub fn run(self, session: &Session) -> Result<()> {
        let (others, runtime) = ([&*self.links, &*self.gold], session.runtime());
        check_stdin_once(others)?;
        let files =
            self.by_frequency.as_ref().map(|path| self.input.open(path, others)).transpose()?;
        let (gold, links) = (read_gold(&self.gold, &runtime)?, read_links(&self.links, &runtime)?);
        let comparison = gold.compare(&links, self.placement.get())?;
        let (lines, accuracy) = (comparison.pairs(), comparison.accuracy());
        let mut report = Summary::default();
        report
            .add(
                "pairs",
                lines.len(),
                format!(
                    "{} (lines {} to {})",
                    HumanCount(lines.len() as u64),
                    lines.start + 1,
                    lines.end
                ),
            )
            .count("links", accuracy.links)
            .count("sure_links", accuracy.sure);
        for (key, share) in ["precision", "recall", "aer"].into_iter().zip(shares(&accuracy)) {
            report.add(
                key,
                share,
                if share.is_nan() { "-".to_owned() } else { format!("{:.2}%", 100.0 * share) },
            );
        }
        let Some(files) = files else { return session.print(&report) };
        let classes = comparison.by_frequency(&read_pairs(&files, &self.tokens, session)?)?;
        let names = Vec::from_iter(classes.iter().map(name));
        let rows = classes.iter().zip(&names).map(
            |(FrequencyClass { occurrences, accuracy, .. }, name)| {
                let [occurrences, links] = [*occurrences as f64, accuracy.links as f64];
                let counts = [
                    Cell::Text(name),
                    Cell::Count(occurrences),
                    Cell::Count(links),
                    Cell::Brief(links / occurrences),
                ];
                [&counts[..], &cells(accuracy)].concat()
            },
        );
        let headings = [
            "frequency",
            "occurrences",
            "links",
            "links per occurrence",
            "precision",
            "recall",
            "aer",
        ];
        Listing::new(headings, rows).print_under(&mut report, "by_frequency", session)
    }
}

fn shares(accuracy: &Accuracy) -> [f64; 3] {
    [accuracy.precision(), accuracy.recall(), accuracy.aer()]
}

/// Precision, recall and error rate.
pub fn cells(accuracy: &Accuracy) -> [Cell<'static>; 3] {
    shares(accuracy).map(|share| if share.is_nan() { Cell::Missing } else { Cell::Percent(share) })
}

fn name(class: &FrequencyClass) -> String {
    match class.frequency.clone().into_inner() {
        (least, u64::MAX) => format!("{least}+"),
        (least, most) if least == most => least.to_string(),
        (least, most) => format!("{least}-{most}"),
    }
}
