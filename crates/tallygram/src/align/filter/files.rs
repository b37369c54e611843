//! Writes the lines or records of a parallel corpus out again, parted by their flaws.

use std::path::PathBuf;

use super::{Flaw, Judge, Judgement, Standards};
use crate::align::{Columns, PairFiles};
use crate::input::{Format, Input, InputOptions};
use crate::records::{Cell, Destination, Field, Kind, OutputOptions};
use crate::report::figures::grouped;
use crate::store::Outputs;
use crate::text::Tokenizer;
use crate::{Error, Result, Runtime, Setting, Summary, message};

const KEPT: usize = 0;
const REJECTED: usize = 1;

/// A parallel corpus, and the files that its pairs will be written to, as they are and in order.
pub struct PairFilter {
    files: PairFiles,
    /// One for each file of the corpus.
    destinations: Vec<Destination>,
}

/// What became of a corpus.
#[derive(Clone, Debug, PartialEq)]
pub struct Filtered {
    /// That of each pair, or None where it could not be read and was written nowhere.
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
        let open = |(side, input)| {
            let paths = Vec::from_iter(kept.get(side).into_iter().chain(rejected.get(side)));
            let options = OutputOptions { prefix: prefix.to_owned(), ..OutputOptions::default() };
            Destination::among(&as_read(input, &files), &paths, outputs, options)
        };
        let destinations = files.inputs().enumerate().map(open).collect::<Result<_>>()?;
        Ok(Self { files, destinations })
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
        let filtered = Filtered { judgements: judge.run_where_read(&text, standards, runtime)? };
        drop(text);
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
        let fields = [Field::new("score", Kind::Number), Field::new("flaw", Kind::Text)];
        let added = if adds_scores { fields.len() } else { 0 };
        let choose = |record: u64, put: &mut dyn FnMut(usize, &[Cell])| {
            if let Some(Some(Judgement { score, flaw })) = filtered.judgements.get(record as usize)
            {
                let score = Cell::Number((f64::from(*score) * 1e4).round() / 1e4);
                let values = [score, flaw.map_or(Cell::Null, |flaw| Cell::Text(flaw.name()))];
                put(if flaw.is_some() { REJECTED } else { KEPT }, &values[..added]);
            }
        };
        let copy = |to: Destination| to.copy_with(&fields[..added], choose, runtime).map(drop);
        self.destinations.into_iter().try_for_each(copy)?;
        Ok(filtered)
    }
}

/// One of the corpus's inputs, with a record for each pair.
fn as_read(input: &Input, files: &PairFiles) -> Input {
    let options = input.options().clone();
    input.with_options(match files {
        PairFiles::Joined(_, Columns::Named([source, _])) => {
            InputOptions { field: source.clone(), ..options }
        }
        // TSV whose columns are not named has no header, and each line of it is a pair.
        _ if input.is_lines() => InputOptions { format: Some(Format::Text), ..options },
        _ => options,
    })
}
