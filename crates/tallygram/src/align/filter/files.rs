//! Writes the lines or records of a parallel corpus out again, parted by their flaws.

use std::path::{Path, PathBuf};

use super::{Flaw, Judge, Judgement, Standards};
use crate::align::{Columns, PairFiles};
use crate::input::{Format, Input, InputOptions};
use crate::records::{Cell, Destination, Field, Kind, OutputOptions};
use crate::report::figures::grouped;
use crate::store::Outputs;
use crate::text::Tokenizer;
use crate::{Error, Result, Runtime, Setting, Summary, message};

/// A parallel corpus, and the files that its pairs will be written to, as they are and in order.
pub struct PairFilter {
    files: PairFiles,
    /// Each with whether it takes the pairs that have a flaw.
    targets: Vec<(Target, bool)>,
    prefix: String,
}

enum Target {
    Records(Destination),
    /// Whole lines as records, which gain a field for each side.
    Sides(Destination),
    /// A translation memory, made of another.
    #[cfg(feature = "tmx")]
    Units(crate::store::Output),
}

impl Target {
    fn open(
        files: &PairFiles,
        input: &Input,
        path: &Path,
        outputs: &Outputs,
        prefix: &str,
    ) -> Result<Self> {
        let (named, options) = (Format::named_by(path), input.options().clone());
        #[cfg(feature = "tmx")]
        if let (Some(Format::Tmx), [only]) = (named, input.sources())
            && options.format_of(only) == Format::Tmx
            && matches!(files, PairFiles::Joined(..))
        {
            return Ok(Self::Units(outputs.create(path)?.compressed()));
        }
        let is_table = named.is_some_and(|format| !matches!(format, Format::Text | Format::Tsv));
        let (target, options): (fn(_) -> _, _) = match files {
            PairFiles::Joined(_, Columns::Named([source, _])) => {
                (Self::Records, InputOptions { field: source.clone(), ..options })
            }
            // TSV whose columns are not named has no header, and each line of it is a pair.
            _ if input.is_lines() => {
                let has_sides = is_table && matches!(files, PairFiles::Joined(..));
                let options = InputOptions { format: Some(Format::Text), ..options };
                (if has_sides { Self::Sides } else { Self::Records }, options)
            }
            _ => (Self::Records, options),
        };
        let writing = OutputOptions { prefix: prefix.to_owned(), ..OutputOptions::default() };
        let is_memory = input.sources().iter().all(|it| options.format_of(it) == Format::Tmx);
        let mut records =
            Destination::among(&input.with_options(options), &[path], outputs, writing)?;
        // A translation memory calls its columns as they are wanted: `ru` and not `ru-RU`.
        if is_memory && let PairFiles::Joined(_, Columns::Named(names)) = files {
            records.columns = names.to_vec();
        }
        Ok(target(records))
    }
}

/// What became of a corpus.
#[derive(Clone, Debug, PartialEq)]
pub struct Filtered {
    /// That of each pair, or None where it could not be read.
    pub judgements: Vec<Option<Judgement>>,
}

impl Filtered {
    /// How many pairs have that flaw, or none.
    pub fn count(&self, flaw: Option<Flaw>) -> usize {
        self.judgements.iter().flatten().filter(|judgement| judgement.flaw == flaw).count()
    }

    /// How many pairs were kept, and how many were rejected for each flaw.
    pub fn summary(&self) -> Summary {
        let (all, kept) = (self.judgements.len() as u64, self.count(None) as u64);
        let (read, mut summary) =
            (self.judgements.iter().flatten().count() as u64, Summary::default());
        summary.count("pairs", all).share("kept", kept, all).share("rejected", read - kept, all);
        for (flaw, count) in Flaw::ALL.map(|flaw| (flaw, self.count(Some(flaw)) as u64)) {
            summary.fact(flaw.name(), count);
            if count > 0 {
                summary.line(format!("  {flaw}"), grouped(count));
            }
        }
        summary.rare_count("invalid", all - read);
        summary
    }
}

impl PairFilter {
    /// Opens the files among a run's `outputs`, so that all appear when those are committed.
    /// `kept` names one for each of the corpus's one or two inputs, and so does `rejected` unless
    /// it is empty. `prefix` goes before the names of added fields.
    pub fn create(
        files: &PairFiles,
        [kept, rejected]: [&[PathBuf]; 2],
        outputs: &Outputs,
        prefix: &str,
        runtime: &Runtime,
    ) -> Result<Self> {
        let sides = if matches!(files, PairFiles::Separate(..)) { 2 } else { 1 };
        for (option, paths) in [("output", kept), ("rejected", rejected)] {
            if paths.len() != sides && (option == "output" || !paths.is_empty()) {
                let reason = match sides {
                    1 => "give it once, since both sides are in one input",
                    _ => "give it twice: for the source's file, and for the target's",
                };
                return Err(Error::option(option, reason));
            }
        }
        // The text is read to be judged, and again to be written.
        let files = match files {
            PairFiles::Joined(input, columns) => {
                PairFiles::Joined(input.replayable(runtime)?, columns.clone())
            }
            PairFiles::Separate(source, target) => {
                PairFiles::Separate(source.replayable(runtime)?, target.replayable(runtime)?)
            }
        };
        let files = files.with_names(runtime)?.into_owned();
        outputs.protect(files.paths())?;
        let mut targets = Vec::new();
        for (paths, is_flawed) in [(kept, false), (rejected, true)] {
            for (input, path) in files.inputs().zip(paths) {
                targets.push((Target::open(&files, input, path, outputs, prefix)?, is_flawed));
            }
        }
        Ok(Self { files, targets, prefix: prefix.to_owned() })
    }

    /// Judges the pairs, and writes each where it belongs, perhaps with its `score` and `flaw`.
    pub fn run(
        self,
        judge: Judge,
        standards: &Standards,
        adds_scores: bool,
        runtime: &Runtime,
    ) -> Result<Filtered> {
        let text = self.files.read(&Tokenizer::default(), runtime)?;
        let filtered = judge.run(&text, standards, runtime)?;
        let may_have_header = matches!(&self.files, PairFiles::Joined(input, Columns::Both | Columns::Chosen(_))
            if input.options().header && Format::of_path(input.name()) == Format::Tsv);
        if may_have_header
            && matches!(filtered.judgements[..], [Some(first), ..] if first.flaw.is_some())
        {
            let columns = Setting::any("columns");
            runtime.note(message!(
                "line 1 was dropped. To keep a header, give its names to {}",
                columns
            ));
        }
        let scores = [Field::new("score", Kind::Number), Field::new("flaw", Kind::Text)];
        let scores = if adds_scores { &scores[..] } else { &[] };
        for (target, is_flawed) in self.targets {
            let cells = |pair: u64| {
                let Judgement { score, flaw } = (*filtered.judgements.get(pair as usize)?)?;
                let score = Cell::Number((f64::from(score) * 1e4).round() / 1e4);
                let cells = [score, flaw.map_or(Cell::Null, |flaw| Cell::Text(flaw.name()))];
                (flaw.is_some() == is_flawed).then_some(cells)
            };
            match target {
                Target::Records(to) => {
                    let choose = |pair, put: &mut dyn FnMut(usize, &[Cell])| {
                        cells(pair).iter().for_each(|cells| put(0, &cells[..scores.len()]));
                    };
                    to.copy_with(scores, choose, runtime)?;
                }
                Target::Sides(to) => {
                    let sides = ["source", "target"].map(|name| Field::new(name, Kind::Text));
                    let fields = [&sides, scores].concat();
                    let choose = |pair, put: &mut dyn FnMut(usize, &[Cell])| {
                        let Some([score, flaw]) = cells(pair) else { return };
                        let [source, target] = text.texts(pair as usize);
                        put(
                            0,
                            &[Cell::Text(&source), Cell::Text(&target), score, flaw]
                                [..fields.len()],
                        );
                    };
                    to.copy_with(&fields, choose, runtime)?;
                }
                #[cfg(feature = "tmx")]
                Target::Units(mut to) => {
                    let name = |field: &Field| format!("x-{}{}", self.prefix, field.name);
                    let names = Vec::from_iter(scores.iter().map(name));
                    let property = |(name, cell): (&String, Cell)| {
                        (cell != Cell::Null).then(|| (name.clone(), cell.to_string()))
                    };
                    let choose =
                        |pair| Some(names.iter().zip(cells(pair)?).filter_map(property).collect());
                    let write = |bytes: &[u8]| to.write(bytes);
                    crate::input::copy_units(self.files.first(), write, &names, choose, runtime)?;
                    to.finish()?;
                }
            }
        }
        Ok(filtered)
    }
}
