//! Reads parallel text: `source ||| target`, two fields of records, or a file for each side.

use std::borrow::Cow;
use std::path::Path;
use std::str::FromStr;

use super::line::{Splitter, has_spaced_bars};
use super::tokenize::Texts;
use super::{AlignProblem, Links, Pairs};
use crate::input::{Format, Input, LineReader, Reader};
use crate::report::figures::counted;
use crate::text::Tokenizer;
use crate::{Error, Message, Result, Runtime, Setting, message};

/// How much text is aligned at a time where the whole need not be in memory.
const STREAMED_BYTES: usize = 24 << 20;

/// Which fields hold the pair. It parses from two numbers from 1 up, as in `3,4`, or two names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Columns {
    /// There are two, and no more.
    #[default]
    Both,
    /// The source's and the target's, counted from 0.
    Chosen([usize; 2]),
    /// The source's and the target's field of each record, or their languages in TMX.
    Named([String; 2]),
    /// The first, and the rest of the line, as fast_align reads it.
    FirstAndRest,
}

impl FromStr for Columns {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let names = Vec::from_iter(text.split(',').map(str::trim));
        let numbers = Vec::from_iter(names.iter().filter_map(|name| name.parse::<usize>().ok()));
        match (&names[..], &numbers[..]) {
            ([_, _], &[source, target]) if source > 0 && target > 0 => {
                Ok(Self::Chosen([source - 1, target - 1]))
            }
            (&[source, target], [] | [_]) if !source.is_empty() && !target.is_empty() => {
                Ok(Self::Named([source, target].map(str::to_owned)))
            }
            _ => Err(Error::option(
                "columns",
                "give the source's and the target's by name, as in en,fr, or from 1 up, as in 3,4",
            )),
        }
    }
}

/// Where parallel text lies. Each line or record is a pair, or one side of it.
#[derive(Clone, Debug)]
pub enum PairFiles {
    /// Both sides on each line, between `|||` or tabs, or in two fields of each record.
    Joined(Input, Columns),
    /// The source sentences, and the target sentences in the same order.
    Separate(Input, Input),
}

impl PairFiles {
    /// Every file that will be read, with `-` for standard input.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.inputs().flat_map(Input::paths)
    }

    /// All the pairs. It is an error if none has words on both sides.
    pub fn read(&self, tokenizer: &Tokenizer, runtime: &Runtime) -> Result<Pairs> {
        let files = self.with_names(runtime)?;
        let pairs = PairReader::new(&files, runtime).pairs(tokenizer, None)?;
        if pairs.with_empty_side() == pairs.len() {
            return Err(self.first().error(AlignProblem::NoPairs));
        }
        Ok(pairs)
    }

    /// Hands over the pairs some at a time, and at once where a pipe has no more to give yet.
    pub fn for_each_batch(
        &self,
        tokenizer: &Tokenizer,
        runtime: &Runtime,
        mut take: impl FnMut(&Pairs) -> Result<()>,
    ) -> Result<()> {
        let files = self.with_names(runtime)?;
        let mut reader = PairReader::new(&files, runtime);
        while !reader.has_ended {
            let pairs = reader.pairs(tokenizer, Some(STREAMED_BYTES))?;
            if !pairs.is_empty() {
                take(&pairs)?;
            }
        }
        Ok(())
    }

    pub(super) fn first(&self) -> &Input {
        let (Self::Joined(first, _) | Self::Separate(first, _)) = self;
        first
    }

    /// The one input, or the two.
    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        let target = if let Self::Separate(_, target) = self { Some(target) } else { None };
        [self.first()].into_iter().chain(target)
    }

    /// The same, with the fields of records chosen by name.
    pub(super) fn with_names(&self, runtime: &Runtime) -> Result<Cow<'_, Self>> {
        let Self::Joined(input, columns) = self else { return Ok(Cow::Borrowed(self)) };
        let has = |format| input.sources().iter().any(|it| input.options().format_of(it) == format);
        match columns {
            Columns::Named(_) if has(Format::Text) => {
                let format = Setting::any("format");
                let reason = message!("lines of text have no names. Give numbers, or a {}", format);
                return Err(Error::option("columns", reason));
            }
            Columns::Named(_) => return Ok(Cow::Borrowed(self)),
            _ if input.is_lines() => return Ok(Cow::Borrowed(self)),
            _ => {}
        }
        let input = input.replayable(runtime)?;
        let mut reader =
            Reader::new(&input, runtime, "Reading").with_records(&[]).with_columns(&[]);
        let first = reader.next()?.ok_or_else(|| input.error(AlignProblem::NoPairs))?;
        let names = first.decoded().rows().names().to_vec();
        drop(reader);
        // Lines that were written as records are in their text.
        if names.iter().any(|name| name.eq_ignore_ascii_case(&input.options().field)) {
            return Ok(Cow::Owned(Self::Joined(input, columns.clone())));
        }
        let has_header = input.options().header;
        // Nothing tells a header from a first pair, and to drop a pair puts the rest out of step.
        if has_header && [Format::Csv, Format::Tsv, Format::Workbook].into_iter().any(has) {
            return Err(input.error(AlignProblem::UnclearHeader(names)));
        }
        let [source, target] = match *columns {
            Columns::Chosen(chosen) if chosen.iter().all(|&column| column < names.len()) => chosen,
            Columns::Both if names.len() == 2 => [0, 1],
            _ => return Err(input.error(AlignProblem::UnnamedSides(names))),
        }
        .map(|column| names[column].clone());
        if has_header && *columns == Columns::Both {
            runtime.note(assumed_sides(&source, &target));
        }
        Ok(Cow::Owned(Self::Joined(input, Columns::Named([source, target]))))
    }
}

/// The note for a table of two columns, of which neither was chosen.
pub fn assumed_sides(source: &str, target: &str) -> Message {
    message!(
        "{source:?} is taken as the source, and {target:?} as the target. To choose, give {}",
        Setting::any("columns")
    )
}

/// The pair with the given index alone, with its links, without parsing the others. It gives up
/// on anything but files of as many lines, in which that pair and its links are sound.
pub fn read_one(
    files: &PairFiles,
    pair: usize,
    links: &Input,
    tokenizer: &Tokenizer,
    runtime: &Runtime,
) -> Option<(Pairs, Links)> {
    files.inputs().chain([links]).try_for_each(|input| input.size().map(drop))?;
    let files = files.with_names(runtime).ok()?;
    let mut reader = PairReader::new(&files, runtime);
    let add = |texts: &mut Texts| {
        let has_line = reader.advance()?;
        match reader.first.lines() as usize {
            line if has_line && line == pair + 1 => reader.add_to(texts)?,
            // The first line says what separates the sides.
            1 if has_line => reader.add_to(&mut Texts::default())?,
            _ => {}
        }
        Ok(has_line)
    };
    let pairs = Pairs::empty(tokenizer).filled(add, runtime).ok()?;
    let (links, lines) = Links::read_one(links, pair, runtime).ok()?;
    let links = links.filter(|links| links.check_within(&pairs, 0).is_ok())?;
    (lines == reader.first.lines()).then_some((pairs, links))
}

struct PairReader<'a> {
    first: LineReader<'a>,
    sides: Sides<'a>,
    has_ended: bool,
    /// How many pairs are unread so far, and how many of those the files' readers have told of.
    unread: usize,
    invalid: usize,
    runtime: &'a Runtime,
}

/// Where the sides of the current line are.
enum Sides<'a> {
    InLine(Splitter<'a>),
    InCells,
    /// The target is the current line of another file.
    Apart(Box<LineReader<'a>>),
}

impl<'a> PairReader<'a> {
    fn new(files: &'a PairFiles, runtime: &'a Runtime) -> Self {
        let open = |input| LineReader::new(input, runtime);
        let (sides, first) = match files {
            PairFiles::Joined(input, Columns::Named(names)) => {
                (Sides::InCells, LineReader::of_columns(input, names, runtime))
            }
            PairFiles::Joined(input, columns) => {
                (Sides::InLine(Splitter::new(columns)), open(input))
            }
            PairFiles::Separate(source, target) => {
                (Sides::Apart(open(target).in_step().into()), open(source).in_step())
            }
        };
        Self { first, sides, has_ended: false, unread: 0, invalid: 0, runtime }
    }

    /// The rest of the pairs. Under a limit on their bytes, it also stops where a pipe may wait.
    fn pairs(&mut self, tokenizer: &Tokenizer, limit: Option<usize>) -> Result<Pairs> {
        let (input, runtime) = (self.first.input(), self.runtime);
        let (file, skips_invalid) = (Some(input.name().to_owned()), input.options().skip_invalid);
        let mut bytes = 0;
        let add = |texts: &mut Texts| {
            if !self.advance()? {
                return Ok(false);
            }
            let before = texts.bytes();
            self.add_to(texts)?;
            bytes += texts.bytes() - before;
            Ok(limit.is_none_or(|limit| bytes < limit && !self.first.may_wait()))
        };
        let pairs =
            Pairs { file, skips_invalid, ..Pairs::empty(tokenizer) }.filled(add, runtime)?;
        self.unread += pairs.unread.len();
        if self.has_ended && self.unread > self.invalid {
            let lines = counted((self.unread - self.invalid) as u64, "line");
            let name = input.name().display();
            runtime
                .note(format!("skipped {lines} in {name} with no clear pair, or too long a one"));
        }
        Ok(pairs)
    }

    /// Moves to the next pair, and says whether there is one.
    fn advance(&mut self) -> Result<bool> {
        self.has_ended = !self.first.advance()?;
        if let Sides::Apart(second) = &mut self.sides
            && second.advance()? == self.has_ended
        {
            // Editors leave blank lines at the end, but anything else is out of step.
            if !(is_rest_blank(&mut self.first)? & is_rest_blank(second)?) {
                let (lines, other_lines) = (self.first.lines(), second.lines());
                let other = second.input().name().display().to_string();
                let problem = AlignProblem::LengthsDiffer { lines, other, other_lines };
                return Err(self.first.input().error(problem));
            }
            self.has_ended = true;
        }
        Ok(!self.has_ended)
    }

    /// Adds the current pair.
    fn add_to(&mut self, texts: &mut Texts) -> Result<()> {
        let first = &self.first;
        let borrowed = |sides: [_; 2]| Ok(sides.map(Cow::Borrowed));
        let sides = match &mut self.sides {
            Sides::InLine(splitter) => {
                first.line().map(|line| splitter.sides(line, first.format() == Format::Tsv))
            }
            Sides::InCells => first.row().map(|row| borrowed([row.cell(0), row.cell(1)])),
            Sides::Apart(second) => {
                let sides = first.line().zip(second.line()).map(<[_; 2]>::from);
                if first.lines() == 1 && sides.is_some_and(|it| it.into_iter().all(has_spaced_bars))
                {
                    return Err(first.error(AlignProblem::PairsInBothFiles));
                }
                sides.map(borrowed)
            }
        };
        self.invalid += usize::from(sides.is_none());
        let sides = match sides.transpose() {
            Err(problem) if !first.input().options().skip_invalid => {
                return Err(first.error(problem));
            }
            sides => sides.unwrap_or_default(),
        };
        texts.push(first.place(), sides.as_ref().map(|[source, target]| [&**source, &**target]));
        Ok(())
    }
}

/// Reads to the end, from the current line on.
fn is_rest_blank(reader: &mut LineReader) -> Result<bool> {
    let mut is_blank = true;
    while !reader.has_ended() {
        is_blank &= reader.line().is_some_and(|line| line.trim_ascii().is_empty());
        reader.advance()?;
    }
    Ok(is_blank)
}
