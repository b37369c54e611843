use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use tallygram::Result;
use tallygram::align::{LinkGrid, Links};
use tallygram::internal::align::read_one;
use tallygram::store::printable;
use unicode_width::UnicodeWidthStr;

use super::pair_args::{GoldArgs, PairArgs, lines};
use crate::args::TokenArgs;
use crate::plot_args::PlotArgs;
use crate::session::{Session, json_line};

/// Draw a pair as a grid, with a row for each source word and a column for each target word
#[derive(Args)]
#[command(
    after_help = "Example:\n  tallygram align show pairs.txt links.txt --line 7 --plot pair.svg"
)]
pub struct Show {
    /// Parallel text
    pairs: PathBuf,
    /// Its links
    links: PathBuf,
    /// The pair's line, from 1 up [default: the first that has gold links, or else links]
    #[arg(long, value_name = "N")]
    line: Option<NonZero<usize>>,
    /// Gold links to set the others against
    #[arg(long, value_name = "LINKS")]
    gold: Option<PathBuf>,
    #[command(flatten)]
    reading: GoldArgs,
    #[command(flatten)]
    plot: PlotArgs,
    #[command(flatten)]
    input: PairArgs,
    #[command(flatten)]
    tokens: TokenArgs,
}

impl Show {
    pub fn run(self, session: &Session) -> Result<()> {
        let others = Vec::from_iter([&*self.links].into_iter().chain(self.gold.as_deref()));
        let (files, runtime) = (self.input.open(&self.pairs, &others, session)?, session.runtime());
        let mut output = session.outputs().create("-")?;
        let plot = self.plot.open(session)?;
        let pair = self.line.map(|line| line.get() - 1);
        let (tokenizer, links) = (self.tokens.over(&Default::default()), lines(&self.links)?);
        let alone = pair.filter(|_| self.gold.is_none());
        let alone = alone.and_then(|pair| read_one(&files, pair, &links, &tokenizer, &runtime));
        let among_all = pair.filter(|_| alone.is_none());
        let (pairs, links) = match alone {
            Some(alone) => alone,
            None => (files.read(&tokenizer, &runtime)?, Links::read(&links, &runtime)?),
        };
        let gold = self.gold.as_ref().map(|path| self.reading.read(path, &runtime)).transpose()?;
        let mut grid =
            LinkGrid::of(&pairs, among_all, &links, gold.as_ref(), self.reading.placement.get())?;
        grid.pair = pair.unwrap_or(grid.pair);
        session.clear_progress();
        let text = if session.wants_json() { json_line(&grid.summary()) } else { as_text(&grid) };
        output.write(text.as_bytes())?;
        plot.draw(|| grid.figure())
    }
}

/// The target words go down a staircase, since few scripts can be set upright in a terminal.
fn as_text(grid: &LinkGrid) -> String {
    let [source, target] =
        grid.words.each_ref().map(|words| Vec::from_iter(words.iter().map(|word| printable(word))));
    let margin = source.iter().map(|word| word.width()).max().unwrap_or(0).min(40);
    let mut text = format!("line {}\n", grid.pair + 1);
    for (column, word) in target.iter().enumerate() {
        text += &format!("{:margin$} {}┌ {word}\n", "", "│ ".repeat(column));
    }
    for (row, word) in source.iter().enumerate() {
        text.extend([&" ".repeat(margin.saturating_sub(word.width())), &**word]);
        text.extend((0..target.len()).flat_map(|column| [' ', grid.sign(row, column)]));
        text.push('\n');
    }
    if grid.gold.is_some() { format!("{text}\n{}\n", LinkGrid::LEGEND) } else { text }
}
