//! Writes the lines or records of a parallel corpus out again, parted by their flaws.

use std::path::{Path, PathBuf};

use super::{Flaw, Judge, Judgement, Standards};
use crate::align::read::with_field;
use crate::align::{Columns, PairFiles};
use crate::input::{Format, Input, InputOptions};
use crate::records::{Destination, Field, Kind, OutputOptions, Value};
use crate::text::Tokenizer;
use crate::{Error, Result, Runtime};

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
}

impl PairFilter {
    /// Opens the outputs, none of which may be in the corpus or among the `protected` files.
    /// `kept` names one for each of the corpus's one or two inputs, and so does `rejected` unless
    /// it is empty. `prefix` goes before the names of added fields.
    pub fn create(
        files: &PairFiles,
        [kept, rejected]: [&[PathBuf]; 2],
        protected: &[&Path],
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
        let (files, inputs) = match files {
            PairFiles::Joined(input, columns) => {
                let input = input.replayable(runtime)?;
                let records = match columns {
                    Columns::Named([source, _]) => with_field(&input, source),
                    _ => as_read(&input),
                };
                (PairFiles::Joined(input, columns.clone()), vec![records])
            }
            PairFiles::Separate(source, target) => {
                let (source, target) = (source.replayable(runtime)?, target.replayable(runtime)?);
                let records = vec![as_read(&source), as_read(&target)];
                (PairFiles::Separate(source, target), records)
            }
        };
        let protected = Vec::from_iter(files.paths().chain(protected.iter().copied()));
        let open = |(side, input)| {
            let outputs = Vec::from_iter(kept.get(side).into_iter().chain(rejected.get(side)));
            let options = OutputOptions { prefix: prefix.to_owned(), ..OutputOptions::default() };
            Destination::create(input, &outputs, &protected, options)
        };
        let destinations = inputs.iter().enumerate().map(open).collect::<Result<_>>()?;
        Ok(Self { files, destinations })
    }

    /// Where each input goes.
    pub fn destinations(&self) -> &[Destination] {
        &self.destinations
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
        let fields = [Field::new("score", Kind::Number), Field::new("flaw", Kind::Text)];
        let added = if adds_scores { fields.len() } else { 0 };
        let choose = |record: u64, put: &mut dyn FnMut(usize, &[Value])| {
            if let Some(Some(Judgement { score, flaw })) = filtered.judgements.get(record as usize)
            {
                let score = Value::Number((f64::from(*score) * 1e4).round() / 1e4);
                let values = [score, flaw.map_or(Value::Null, |flaw| Value::Text(flaw.name()))];
                put(if flaw.is_some() { REJECTED } else { KEPT }, &values[..added]);
            }
        };
        let copy = |to: Destination| to.copy_with(&fields[..added], choose, runtime).map(drop);
        self.destinations.into_iter().try_for_each(copy)?;
        Ok(filtered)
    }
}

/// TSV whose columns are not named has no header, and each line of it is a pair.
fn as_read(input: &Input) -> Input {
    let format = if input.is_lines() { Some(Format::Text) } else { input.options().format };
    input.with_options(InputOptions { format, ..input.options().clone() })
}
