//! Reads parallel text: `source ||| target`, two fields of records, or a file for each side.

use std::path::Path;

use super::layout::{Columns, Layout, bars};
use super::pairs::{Origin, PairsBuilder};
use super::{AlignProblem, Links, Pairs};
use crate::input::InputProblem;
use crate::input::{Format, Input, InputOptions, LineReader};
use crate::text::Tokenizer;
use crate::{Error, Problem, Result, Runtime};

/// How many tokens are aligned at a time where the whole text need not be in memory.
const BATCH_TOKENS: usize = 4 << 20;

/// Where parallel text lies. Each line or record is a pair, or one side of it.
#[derive(Clone, Debug)]
pub enum PairFiles {
    /// Both sides on each line, between ` ||| ` or tabs, or in two fields of each record.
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
        let sides = self.named_sides(runtime)?;
        let (mut reader, mut builder) = (self.open(&sides, runtime)?, PairsBuilder::new(tokenizer));
        while reader.read(&mut builder)? {}
        if builder.pairs.with_empty_side() == builder.pairs.len() {
            return Err(self.inputs().0.error(AlignProblem::NoPairs));
        }
        let (name, skips_invalid) = (self.inputs().0.name().into(), reader.first.skips_invalid());
        Ok(Pairs { file: Some(Origin { name, skips_invalid }), ..builder.pairs })
    }

    /// Hands over the pairs some at a time, and at once where a pipe has no more to give yet.
    pub fn for_each_batch(
        &self,
        tokenizer: &Tokenizer,
        runtime: &Runtime,
        mut take: impl FnMut(&Pairs) -> Result<()>,
    ) -> Result<()> {
        let sides = self.named_sides(runtime)?;
        let (mut reader, mut builder) = (self.open(&sides, runtime)?, PairsBuilder::new(tokenizer));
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

    /// The pair with the given index alone, with its links, without parsing the others. It gives up
    /// on anything but two files of as many lines, in which that pair and its links are sound.
    #[doc(hidden)]
    pub fn read_one(
        &self,
        pair: usize,
        links: &Input,
        tokenizer: &Tokenizer,
        runtime: &Runtime,
    ) -> Option<(Pairs, Links)> {
        let (first, second) = self.inputs();
        if ![first, links].into_iter().chain(second).all(|input| input.size().is_some()) {
            return None;
        }
        let sides = self.named_sides(runtime).ok()?;
        let (mut reader, mut wanted) =
            (self.open(&sides, runtime).ok()?, PairsBuilder::new(tokenizer));
        // The first line says what separates the sides.
        let mut other = PairsBuilder::new(tokenizer);
        while match reader.first.lines() as usize {
            index if index == pair => reader.read(&mut wanted),
            0 => reader.read(&mut other),
            _ => reader.advance(),
        }
        .ok()?
        {}
        let (links, lines) = Links::read_one(links, pair, runtime).ok()?;
        let links = links.filter(|links| links.check_within(&wanted.pairs, 0).is_ok())?;
        (lines == reader.first.lines()).then_some((wanted.pairs, links))
    }

    pub(super) fn inputs(&self) -> (&Input, Option<&Input>) {
        match self {
            Self::Joined(both, _) => (both, None),
            Self::Separate(source, target) => (source, Some(target)),
        }
    }

    /// Where both sides are fields of one input: that input once for each of them.
    fn named_sides(&self, runtime: &Runtime) -> Result<Option<[Input; 2]>> {
        let Self::Joined(input, Columns::Named(names)) = self else { return Ok(None) };
        if input.sources().iter().any(|file| input.options().format_of(file) == Format::Text) {
            let reason =
                "names are for CSV, TSV, JSON Lines and Parquet. Give --format, or numbers";
            return Err(Error::option("columns", reason));
        }
        let input = input.replayable(runtime)?;
        Ok(Some(names.each_ref().map(|name| with_field(&input, name))))
    }

    fn open<'a>(
        &'a self,
        sides: &'a Option<[Input; 2]>,
        runtime: &'a Runtime,
    ) -> Result<PairReader<'a>> {
        let open = |input: &'a Input| match sides.is_none() && input.is_lines() {
            true => LineReader::new(input, runtime),
            false => Ok(LineReader::of_records(input, runtime)),
        };
        let (first, second) =
            sides.as_ref().map_or(self.inputs(), |[source, target]| (source, Some(target)));
        let columns = if let Self::Joined(_, columns) = self { columns } else { &Columns::Both };
        Ok(PairReader {
            files: self,
            second: second.map(open).transpose()?,
            first: open(first)?,
            layout: Layout::new(columns.clone()),
        })
    }

    /// The fields of one input are chosen by `columns`, and its errors must say so.
    fn about_columns(&self, error: Error) -> Error {
        let (Self::Joined(_, columns), Error::Data { place, problem }) = (self, &error) else {
            return error;
        };
        let Problem::Input(InputProblem::NoSuchField { wanted, found }) = problem else {
            return error;
        };
        let problem: Problem = match columns {
            Columns::Named(_) => {
                InputProblem::NoSuchColumn { wanted: wanted.clone(), found: found.clone() }.into()
            }
            _ => AlignProblem::UnnamedSides(found.clone()).into(),
        };
        problem.in_file(&place.path)
    }
}

pub(super) fn with_field(input: &Input, field: &str) -> Input {
    input.with_options(InputOptions { field: field.to_owned(), ..input.options().clone() })
}

impl Pairs {
    /// From lines of `source ||| target`, or with a tab between the two.
    pub fn of_lines<'a>(
        lines: impl IntoIterator<Item = &'a str>,
        columns: Columns,
        tokenizer: &Tokenizer,
    ) -> Result<Self> {
        if let Columns::Named(_) = columns {
            return Err(Error::option("columns", "lines have no names. Give numbers"));
        }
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
    /// Moves to the next pair, and says whether there is one.
    fn advance(&mut self) -> Result<bool> {
        let advance = |reader: &mut LineReader| {
            reader.advance().map_err(|error| self.files.about_columns(error))
        };
        let has_first = advance(&mut self.first)?;
        let has_second = self.second.as_mut().map(advance).transpose()?;
        if has_second.is_some_and(|has_second| has_second != has_first) {
            return self.check_rest_is_blank().map(|()| false);
        }
        Ok(has_first)
    }

    /// Adds the next pair, and says whether there was one.
    fn read(&mut self, builder: &mut PairsBuilder) -> Result<bool> {
        if !self.advance()? {
            return Ok(false);
        }
        let pushed = match (self.first.line(), self.second.as_ref().map(LineReader::line)) {
            (Some(line), None) => self
                .layout
                .sides(line, self.first.format())
                .and_then(|[source, target]| builder.push([&source, &target])),
            (Some(source), Some(Some(target))) => {
                if self.first.lines() == 1
                    && matches!(self.files, PairFiles::Separate(..))
                    && [source, target].iter().all(|line| bars(line).count() > 0)
                {
                    return Err(self.first.error(AlignProblem::PairsInBothFiles));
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
        let problem = AlignProblem::LengthsDiffer { lines: lines[0], other, other_lines: lines[1] };
        if is_blank { Ok(()) } else { Err(source.error(problem)) }
    }
}
