//! Where documents come from, and how they reach the threads.

use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::copies::Copies;
use super::records::{RecordCounts, Records, Run, VOID};
use super::{DocumentProblem, Id};
use crate::input::{
    BLOCK_BYTES, Block, Format, Input, InputProblem, InputSettings, Keeps, MAX_LINE_BYTES, Reader,
};
use crate::names::named;
use crate::ragged::runs;
use crate::store::Strings;
use crate::{Error, Problem, Result, Runtime, Setting, Unit, message};

/// The most rows in a collection.
const MAX_DOCUMENTS: usize = 1 << 31;

/// What the settings of a match's right table are called.
pub const RIGHT_SETTINGS: InputSettings = InputSettings {
    field: "right_field",
    encoding: "right_encoding",
    format: "right_format",
    header: "right_header",
    sheet: "right_sheet",
};

const STAGE: &str = "Reading";

/// What a document is in a text file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Per {
    /// Each line, whose id is its number.
    Line,
    /// The whole file, whose id is its path.
    File,
}

named!(Per, "per", [Line: "line", File: "file"]);

/// Documents to be read: files, or texts in memory.
#[derive(Clone, Copy)]
pub struct Documents<'a> {
    origin: Origin<'a>,
    field: Option<&'a str>,
    id_field: Option<&'a str>,
    per: Option<Per>,
    keeps_fields: bool,
    after: Option<&'a Records>,
}

#[derive(Clone, Copy)]
enum Origin<'a> {
    Texts(&'a [&'a str], Option<&'a [&'a str]>),
    Files(&'a Input),
}

/// The texts of some rows. One that is no document has none.
pub(super) type Batch<'a, 'b> = &'a mut dyn Iterator<Item = Option<&'b str>>;

impl<'a> Documents<'a> {
    /// Texts in memory, numbered from 0.
    pub fn texts(texts: &'a [&'a str]) -> Self {
        Self::of(Origin::Texts(texts, None))
    }

    /// Texts in memory, each with its id as JSON.
    pub fn named(texts: &'a [&'a str], ids: &'a [&'a str]) -> Self {
        Self::of(Origin::Texts(texts, Some(ids)))
    }

    /// Each record, named by its field `id` or else numbered from 1. A lone text file holds one
    /// document a line, and several, or a folder, hold one each.
    pub fn files(input: &'a Input) -> Self {
        Self::of(Origin::Files(input)).field(Some(&input.options().field))
    }

    fn of(origin: Origin<'a>) -> Self {
        Self { origin, field: None, id_field: None, per: None, keeps_fields: false, after: None }
    }

    /// Notes the column that texts in memory were taken from, which an index remembers.
    pub fn field(self, name: Option<&'a str>) -> Self {
        Self { field: name.filter(|&name| name != "text"), ..self }
    }

    /// Names records by another field, which they must have. An empty name numbers them.
    pub fn id_field(self, name: impl Into<Option<&'a str>>) -> Self {
        Self { id_field: name.into(), ..self }
    }

    /// Says what a document is in a text file.
    pub fn per(self, per: impl Into<Option<Per>>) -> Self {
        Self { per: per.into(), ..self }
    }

    /// Keeps each record's own fields, for the rows of a [match](super::Join::listing).
    pub fn with_fields(self) -> Self {
        Self { keeps_fields: true, ..self }
    }

    /// As the rows that follow others.
    pub(super) fn after(self, earlier: &'a Records) -> Self {
        let (per, id_field) = (self.per.or(earlier.per()), self.id_field.or(earlier.id_field()));
        Self { after: Some(earlier), per, id_field, ..self }
    }

    /// Each row's text, which is empty for one that is no document.
    pub fn load(self, runtime: &Runtime) -> Result<(Vec<String>, Records)> {
        let mut all = Vec::new();
        let copy = |(): &mut (), batch: Batch, texts: &mut Vec<String>| {
            texts.extend(batch.map(|text| text.unwrap_or_default().to_owned()));
            Ok(())
        };
        let (_, records) = self.read(runtime, copy, |texts| all.append(texts))?;
        Ok((all, records))
    }

    /// Refuses files without documents, such as a failed export leaves.
    pub(super) fn require_some(self, records: &Records) -> Result<()> {
        let is_empty = records.documents() == 0 && self.are_files();
        if is_empty { Err(self.error(DocumentProblem::NoDocuments)) } else { Ok(()) }
    }

    fn are_files(self) -> bool {
        matches!(self.origin, Origin::Files(_))
    }

    pub(super) fn error(self, problem: impl Into<Problem>) -> Error {
        match self.origin {
            Origin::Files(input) => input.error(problem),
            Origin::Texts(..) => problem.into().in_file(Path::new("the documents")),
        }
    }

    /// Runs `work` on batches of rows, all of which it must take, and `finish` on each result in turn.
    pub(super) fn read<S: Default + Send, R: Default + Send>(
        self,
        runtime: &Runtime,
        work: impl Fn(&mut S, Batch, &mut R) -> Result<()> + Sync,
        mut finish: impl FnMut(&mut R) + Send,
    ) -> Result<(Vec<S>, Records)> {
        let mut all = Rows::default();
        all.counts.first_row = self.are_files().into();
        [all.counts.field, all.counts.id_field] =
            [self.field, self.id_field].map(|f| f.map(Into::into));
        if let Some(earlier) = self.after {
            (all.ids, all.counts) = (earlier.ids.to_growing(), earlier.counts.clone());
        }
        let finish = |(result, rows): &mut (R, Rows)| {
            all.append(rows);
            finish(result);
            let fits = all.ids.len() <= MAX_DOCUMENTS;
            if fits {
                Ok(())
            } else {
                Err(self.error(DocumentProblem::TooManyDocuments(MAX_DOCUMENTS)))
            }
        };
        let states = match self.origin {
            Origin::Texts(texts, ids) => self.read_texts(texts, ids, runtime, work, finish)?,
            Origin::Files(input) => self.read_files(input, runtime, work, finish)?,
        };
        let Rows { ids, fields, counts, runs } = all;
        let names_ids = self.are_files() && self.id_field.is_some_and(|name| !name.is_empty());
        let must_have_ids = counts.with_ids > 0 || names_ids;
        if must_have_ids && counts.with_ids < counts.documents {
            let field = self.id_field.unwrap_or("id").to_owned();
            let (missing, all) = (counts.documents - counts.with_ids, counts.documents);
            let setting =
                if let Origin::Files(input) = self.origin { id_setting(input) } else { "id_field" };
            return Err(self.error(DocumentProblem::MissingIds { field, missing, all, setting }));
        }
        let mut records =
            Records { ids: ids.stored(), fields: fields.stored(), counts, runs, files: Vec::new() };
        if records.counts.with_ids > 0 && (self.are_files() || self.after.is_some()) {
            records.files = self.check_ids(&records, runtime)?;
        }
        Ok((states, records))
    }

    /// Refuses an id that an earlier collection has. If others repeat, gives the files' names.
    fn check_ids(self, records: &Records, runtime: &Runtime) -> Result<Vec<String>> {
        let id = |row| records.given_id(row).map(|id| Id::Json(id).text());
        let hash = |row| id(row).map_or(0, |id| xxh3_128(id.as_bytes()));
        let same = Copies::of(records.len(), runtime, hash)?;
        let earlier = self.after.map_or(0, Records::len);
        let mut repeats = (earlier..records.len()).filter(|&row| !same.is_first(row));
        if let Some(id) = repeats.clone().find(|&row| same.first(row) < earlier).and_then(id) {
            return Err(self.error(DocumentProblem::RepeatedId(id.into_owned())));
        }
        let (Origin::Files(input), Some(id)) = (self.origin, repeats.next().and_then(id)) else {
            return Ok(Vec::new());
        };
        runtime.note(message!(
            "several documents have the id {id:?}. For ids that tell them apart, name another \
             field with {}, or give it an empty name to number them",
            Setting::any(id_setting(input))
        ));
        Ok(input.sources().iter().map(|file| file.name().display().to_string()).collect())
    }

    fn read_texts<S: Default + Send, R: Default + Send>(
        self,
        texts: &[&str],
        ids: Option<&[&str]>,
        runtime: &Runtime,
        work: impl Fn(&mut S, Batch, &mut R) -> Result<()> + Sync,
        finish: impl FnMut(&mut (R, Rows)) -> Result<()> + Send,
    ) -> Result<Vec<S>> {
        if let Some(ids) = ids.filter(|ids| ids.len() != texts.len()) {
            let reason = format!("there are {} for {} documents", ids.len(), texts.len());
            return Err(Error::option("ids", reason));
        }
        if texts.iter().any(|text| text.len() > MAX_LINE_BYTES) {
            return Err(self.error(InputProblem::LineTooLong(MAX_LINE_BYTES)));
        }
        runtime.start(STAGE, Some(texts.len() as u64), Unit::Items("documents"));
        let size = |text: &&str| text.len() + 16;
        let most = (texts.iter().map(size).sum::<usize>() / 64).clamp(8 << 10, BLOCK_BYTES);
        let batches = runs(texts.len(), most, |row| size(&texts[row]));
        let work =
            |state: &mut S, batch: std::ops::Range<usize>, (result, rows): &mut (R, Rows)| {
                batch.clone().for_each(|row| rows.push(true, ids.map(|ids| ids[row])));
                runtime.advance(batch.len() as u64);
                work(state, &mut texts[batch].iter().map(|text| Some(*text)), result)
            };
        runtime.for_each(batches, work, finish)
    }

    fn read_files<S: Default + Send, R: Default + Send>(
        self,
        input: &Input,
        runtime: &Runtime,
        work: impl Fn(&mut S, Batch, &mut R) -> Result<()> + Sync,
        finish: impl FnMut(&mut (R, Rows)) -> Result<()> + Send,
    ) -> Result<Vec<S>> {
        let per = if takes_whole_files(input, self.per) { Per::File } else { Per::Line };
        let id_field = Some(self.id_field.unwrap_or("id")).filter(|name| !name.is_empty());
        let reader = Reader::new(input, runtime, STAGE)
            .with_records(&[])
            .keeping(Keeps { json: self.keeps_fields, own: false })
            .with_ids(id_field)
            .keeping_files_apart()
            .with_whole_files(per == Per::File);
        let work = |state: &mut S, block: &Block, (result, rows): &mut (R, Rows)| {
            rows.counts.per = block.is_text().then_some(per);
            if block.is_text() && per == Per::File {
                let path = id_field.map(|_| json(&block.path().to_string_lossy()));
                rows.place(block.file, 1);
                rows.push(true, path.as_deref());
                if self.keeps_fields {
                    rows.fields.push("");
                }
                return work(state, &mut [Some(block.text())].into_iter(), result);
            }
            for (index, row) in block.labelled().enumerate() {
                rows.place(block.file, block.row(index));
                rows.push(row.text.is_some(), row.id);
                match row.text {
                    _ if !self.keeps_fields => {}
                    Some(line) if block.is_text() => {
                        rows.fields.push(&format!("{{\"text\":{}}}", json(line.trim_ascii_end())));
                    }
                    text => rows.fields.push(text.and(row.fields).unwrap_or_default()),
                }
            }
            work(state, &mut block.labelled().map(|row| row.text), result)
        };
        reader.fold_blocks(work, finish).map(|(states, _)| states)
    }
}

/// Whether the input has text files that are each one document.
pub(super) fn takes_whole_files(input: &Input, per: Option<Per>) -> bool {
    let is_text = |source: &&_| input.options().format_of(source) == Format::Text;
    let texts = Vec::from_iter(input.sources().iter().filter(is_text));
    // An empty file among records, such as Spark's `_SUCCESS`, is no document.
    per.map_or(input.is_many(), |per| per == Per::File)
        && (texts.len() == input.sources().len() || texts.iter().any(|text| text.size() != Some(0)))
}

/// What the setting for the ids is called, beside that for the texts.
fn id_setting(input: &Input) -> &'static str {
    if input.options().settings.field == RIGHT_SETTINGS.field {
        "right_id_field"
    } else {
        "id_field"
    }
}

fn json(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// [`Records`] that are still growing.
#[derive(Default)]
struct Rows {
    ids: Strings,
    fields: Strings,
    counts: RecordCounts,
    runs: Vec<Run>,
}

impl Rows {
    /// Says where the next row lies.
    fn place(&mut self, file: usize, line: u64) {
        let first = self.ids.len();
        if self.runs.last().is_none_or(|run| run.place_of(first) != (file, line)) {
            self.runs.push(Run { first, file, line });
        }
    }

    fn push(&mut self, is_document: bool, id: Option<&str>) {
        self.ids.push(if is_document { id.unwrap_or_default() } else { VOID });
        self.counts.documents += u64::from(is_document);
        self.counts.with_ids += u64::from(is_document && id.is_some());
    }

    /// Empties `other` into this.
    fn append(&mut self, other: &mut Self) {
        let shifted = |run: Run| Run { first: self.ids.len() + run.first, ..run };
        self.runs.extend(other.runs.drain(..).map(shifted));
        self.ids.append(&mut other.ids);
        self.fields.append(&mut other.fields);
        let counts = std::mem::take(&mut other.counts);
        self.counts.documents += counts.documents;
        self.counts.with_ids += counts.with_ids;
        self.counts.per = self.counts.per.or(counts.per);
    }
}
