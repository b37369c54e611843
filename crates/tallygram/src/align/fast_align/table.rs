//! The table of parameters that `-p` writes and `-f` reads.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt::Write;

use foldhash::HashSet;

use super::{Flags, write_lines};
use crate::align::aligner::Model;
use crate::align::classic::{Classic, OneWay};
use crate::align::{AlignProblem, Aligner, Lexicon, Links, Pairs, Translation, WordCount};
use crate::input::{Input, LineReader};
use crate::records::{self, Column, RowFormat, RowWriter, Style};
use crate::store::Output;
use crate::text::{Tokenizer, VocabularyBuilder};
use crate::{Result, Runtime, Setting, message};

/// How the table spells NULL.
const NULL: &str = "<eps>";

/// What a model needs besides its translations is kept in rows such as `<eps> <tension=4.5> -1000`.
/// To fast_align and to scripts, those are words that never occur.
const SETTINGS: [&str; 6] =
    ["<tension=", "<length-ratio=", "<lacking-rows=", "<reverse=", "<null-word=", "<p0="];
const NEVER: f32 = -1000.0;
/// fast_align's default for `-t`.
const BEAM: f64 = -4.0;

/// A table of `-p` that has been read.
pub struct ForcedTable {
    /// Its model.
    pub aligner: Aligner,
    /// Whether it generates the source from the target.
    pub reverse: bool,
    /// The ratio of lengths that training found, if it says.
    pub ratio: Option<f64>,
}

impl Flags {
    /// Reads a table that fast_align wrote, or that [`write_table`](Self::write_table): on each line a
    /// word, its translation and the natural log of its probability. The table's own settings are
    /// used, but for its tension if `has_tension`, and for its NULL if `has_null`.
    pub fn read_table(
        &self,
        table: &Input,
        [has_tension, has_null]: [bool; 2],
        runtime: &Runtime,
    ) -> Result<ForcedTable> {
        self.resolved()?;
        let mut settings = [None::<f64>; SETTINGS.len()];
        let ([mut given, mut generated], mut rows) =
            (<[VocabularyBuilder; 2]>::default(), Vec::<Vec<WordCount>>::new());
        let mut reader = LineReader::new(table, runtime);
        while reader.advance()? {
            let mut fields = reader.line().unwrap_or_default().split_ascii_whitespace();
            let Some(word) = fields.next() else { continue };
            let log_prob = fields
                .clone()
                .nth(1)
                .and_then(|number| number.parse::<f32>().ok())
                .filter(|&number| number < 1.0);
            let (translation, log_prob) = fields
                .next()
                .zip(log_prob)
                .ok_or_else(|| reader.error(AlignProblem::NotAParameter))?;
            let value = |name| translation.strip_prefix(name)?.strip_suffix('>')?.parse().ok();
            if let Some(at) =
                SETTINGS.into_iter().position(|name| word == NULL && value(name).is_some())
            {
                settings[at] = value(SETTINGS[at]);
                continue;
            }
            let intern = |words: &mut VocabularyBuilder, word: &str| {
                words.intern(word.as_bytes()).map_err(|problem| reader.error(problem))
            };
            let word = if word == NULL { u32::MAX } else { intern(&mut given, word)? };
            let row = intern(&mut generated, translation)? as usize;
            rows.resize(generated.len(), Vec::new());
            rows[row].push(WordCount { word, count: libm::expf(log_prob) });
        }
        if rows.is_empty() {
            return Err(table.error(AlignProblem::NotAParameter));
        }
        let [tension, ratio, lacking, reverse, null_word, p0] = settings;
        let reverse = self.reverse || reverse == Some(1.0);
        let null = if has_null || null_word.is_none() { self.null } else { p0 };
        let used = tension.filter(|_| !has_tension).or(self.tension);
        let (options, positions) = Self { tension: used, reverse, null, ..*self }
            .resolved()
            .map_err(|_| table.error(AlignProblem::NotAParameter))?;
        if let Some(used) = used.filter(|_| lacking.is_none() && !has_tension) {
            runtime.note(message!(
                "the table lacks the tension, so {used} is used. If training had {}, give its \
                 `final tension` as {}",
                Setting::on("optimize_tension"),
                Setting::any("diagonal_tension")
            ));
        }
        let beam = Setting::any("beam_threshold");
        match lacking {
            Some(0.0) => {}
            Some(rows) => runtime.note(message!(
                "the table lacks {rows} rows that the links of training rest on. Write it \
                 without {}",
                beam
            )),
            None => runtime.note(message!(
                "fast_align's tables lack the rows that {} leaves out, so links may differ from \
                 those of training. Write the table with this command",
                beam
            )),
        }
        let mut model = OneWay::of_probabilities(positions, rows, given.len());
        let null = model.null();
        model.rows.iter_mut().flatten().for_each(|entry| entry.word = entry.word.min(null));
        let model = if reverse {
            Classic { vocabularies: [generated, given], directions: [None, Some(model)] }
        } else {
            Classic { vocabularies: [given, generated], directions: [Some(model), None] }
        };
        let (tokenizer, model) = (Tokenizer::default(), Model::Classic(Box::new(model)));
        Ok(ForcedTable { aligner: Aligner { options, tokenizer, model }, reverse, ratio })
    }

    /// Writes the rows of the table of `-p`: a word, its translation and the natural log of its
    /// probability. A row is kept if that is at least −`beam` times that of the word's likeliest.
    /// Without a `beam`, so is any that the `links` of training rest on.
    pub fn write_table(
        &self,
        aligner: &Aligner,
        (pairs, links): (&Pairs, &Links),
        beam: Option<f64>,
        output: Output,
    ) -> Result<()> {
        let (mut needed, given) = (HashSet::default(), usize::from(self.reverse));
        for pair in (0..pairs.len()).filter(|&pair| pairs.cells(pair) > 0) {
            let words = pairs.words(pair);
            let mut origins = vec![None; words[1 - given].len()];
            for link in links.get(pair) {
                let ends = [link.source, link.target].map(usize::from);
                origins[ends[1 - given]] = Some(words[given][ends[given]]);
            }
            needed.extend(origins.into_iter().zip(words[1 - given].iter().copied()));
        }
        let lexicon = Lexicon::of_model(aligner, Default::default())?;
        let (mut best, lacking) = (None, Cell::new(0));
        let rows = lexicon.entries().filter_map(
            |Translation { word, translation, probability, .. }| {
                let log_prob = libm::log(probability);
                let (_, highest) = *best.insert(
                    best.filter(|best: &(_, f64)| best.0 == word).unwrap_or((word, log_prob)),
                );
                let is_kept = log_prob >= -beam.unwrap_or(BEAM) * highest
                    || (needed.contains(&(word, translation)) && {
                        lacking.update(|rows| rows + usize::from(beam.is_some()));
                        beam.is_none()
                    });
                is_kept.then(|| (word.unwrap_or(NULL), Cow::from(translation), log_prob as f32))
            },
        );
        let settings = (0..SETTINGS.len()).filter_map(|at| {
            let values = [
                aligner.tension(given),
                Some(self.length_ratio(pairs)),
                Some(lacking.get() as f64),
                Some(self.reverse.into()),
                Some(self.null.is_some().into()),
                self.null,
            ];
            Some((NULL, format!("{}{}>", SETTINGS[at], values[at]?).into(), NEVER))
        });
        let mut rows = rows.chain(settings);
        if matches!(
            RowFormat::of_path(output.name())?,
            RowFormat::Text | RowFormat::Separated(b'\t')
        ) {
            let mut output = output.compressed();
            write_lines(rows, &mut output, |(word, translation, log_prob), line| {
                let _ = write!(line, "{word}\t{translation}\t{log_prob}");
            })?;
            return output.finish();
        }
        let mut writer = RowWriter::new(output)?;
        let columns =
            [Column::text("word"), Column::text("translation"), Column::number("log prob")];
        writer.start(&columns, Style::Bare)?;
        rows.try_for_each(|(word, translation, log_prob)| {
            use records::Cell::{Number, Text};
            writer.push([Text(word), Text(&translation), Number(log_prob.into())])
        })?;
        writer.finish()
    }
}
