//! Reads parallel text: `source ||| target`, columns between tabs, or a file for each side.

use std::path::Path;

use super::Pairs;
use super::layout::{Columns, Layout, bars};
use super::pairs::PairsBuilder;
use crate::input::{Format, Input, LineReader};
use crate::text::Tokenizer;
use crate::{Problem, Result, Runtime};

/// How many tokens are aligned at a time where the whole text need not be in memory.
const BATCH_TOKENS: usize = 4 << 20;

/// Where parallel text lies. Each line is a pair, or one side of it.
#[derive(Clone, Debug)]
pub enum PairFiles {
    /// Both sides on each line, between ` ||| ` or tabs.
    Joined(Input, Columns),
    /// The source sentences, and the target sentences in the same order.
    Separate(Input, Input),
}

impl PairFiles {
    /// Every file that will be read, with `-` for standard input.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let (first, second) = self.inputs();
        [first].into_iter().chain(second).flat_map(Input::paths)
    }

    /// All the pairs. It is an error if none has words on both sides.
    pub fn read(&self, tokenizer: &Tokenizer, runtime: &Runtime) -> Result<Pairs> {
        let (mut reader, mut builder) = (self.open(runtime)?, PairsBuilder::new(tokenizer));
        while reader.read(&mut builder)? {}
        if builder.pairs.with_empty_side() == builder.pairs.len() {
            return Err(self.inputs().0.error(Problem::NoPairs));
        }
        Ok(builder.pairs)
    }

    /// Hands over the pairs some at a time, and at once where a pipe has no more to give yet.
    pub fn for_each_batch(
        &self,
        tokenizer: &Tokenizer,
        runtime: &Runtime,
        mut take: impl FnMut(&Pairs) -> Result<()>,
    ) -> Result<()> {
        let (mut reader, mut builder) = (self.open(runtime)?, PairsBuilder::new(tokenizer));
        loop {
            let (has_more, pairs) = (reader.read(&mut builder)?, &builder.pairs);
            let is_full = pairs.tokens().iter().sum::<usize>() + pairs.len() >= BATCH_TOKENS;
            if !pairs.is_empty() && (!has_more || is_full || reader.first.may_wait()) {
                take(pairs)?;
                builder = PairsBuilder::new(tokenizer);
            }
            if !has_more {
                return Ok(());
            }
        }
    }

    fn inputs(&self) -> (&Input, Option<&Input>) {
        match self {
            Self::Joined(both, _) => (both, None),
            Self::Separate(source, target) => (source, Some(target)),
        }
    }

    fn open<'a>(&'a self, runtime: &'a Runtime) -> Result<PairReader<'a>> {
        let (first, second) = self.inputs();
        let second = second.map(|input| LineReader::new(input, runtime)).transpose()?;
        let columns = if let Self::Joined(_, columns) = self { *columns } else { Columns::Both };
        Ok(PairReader {
            files: self,
            first: LineReader::new(first, runtime)?,
            second,
            layout: Layout::new(columns),
        })
    }
}

impl Pairs {
    /// From lines of `source ||| target`, or with a tab between the two.
    pub fn of_lines<'a>(
        lines: impl IntoIterator<Item = &'a str>,
        columns: Columns,
        tokenizer: &Tokenizer,
    ) -> Result<Self> {
        let (mut builder, mut layout) = (PairsBuilder::new(tokenizer), Layout::new(columns));
        for (number, line) in (1..).zip(lines) {
            let pushed = layout
                .sides(line, Format::Text)
                .and_then(|[source, target]| builder.push([&source, &target]));
            pushed.map_err(|problem| problem.at(Path::new(Self::NAME), number))?;
        }
        Ok(builder.pairs)
    }
}

struct PairReader<'a> {
    files: &'a PairFiles,
    first: LineReader<'a>,
    second: Option<LineReader<'a>>,
    layout: Layout,
}

impl PairReader<'_> {
    /// Adds the next pair, and says whether there was one.
    fn read(&mut self, builder: &mut PairsBuilder) -> Result<bool> {
        let has_first = self.first.advance()?;
        let has_second = self.second.as_mut().map(LineReader::advance).transpose()?;
        if has_second.is_some_and(|has_second| has_second != has_first) {
            return self.check_rest_is_blank().map(|()| false);
        }
        if !has_first {
            return Ok(false);
        }
        let pushed = match (self.first.line(), self.second.as_ref().map(LineReader::line)) {
            (Some(line), None) => self
                .layout
                .sides(line, self.first.format())
                .and_then(|[source, target]| builder.push([&source, &target])),
            (Some(source), Some(Some(target))) => {
                if self.first.lines() == 1
                    && [source, target].iter().all(|line| bars(line).count() > 0)
                {
                    return Err(self.first.error(Problem::PairsInBothFiles));
                }
                builder.push([source, target])
            }
            _ => {
                builder.skip();
                Ok(())
            }
        };
        match pushed {
            Err(_) if self.first.skips_invalid() => builder.skip(),
            pushed => pushed.map_err(|problem| self.first.error(problem))?,
        }
        Ok(true)
    }

    /// One file has ended. Editors leave blank lines at the end, but anything else is out of step.
    fn check_rest_is_blank(&mut self) -> Result<()> {
        let (mut is_blank, mut lines) = (true, Vec::new());
        for reader in [&mut self.first].into_iter().chain(&mut self.second) {
            while !reader.has_ended() {
                is_blank &= reader.line().is_some_and(|line| line.trim_ascii().is_empty());
                reader.advance()?;
            }
            lines.push(reader.lines());
        }
        let (source, target) = self.files.inputs();
        let other = target.unwrap_or(source).name().display().to_string();
        let problem = Problem::LengthsDiffer { lines: lines[0], other, other_lines: lines[1] };
        if is_blank { Ok(()) } else { Err(source.error(problem)) }
    }
}
