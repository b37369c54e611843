//! What is done to counts that were read from a table, and what is said about them.

use super::{CountTable, Counts, TextTable};
use crate::input::Input;
use crate::names::named;
use crate::text::{Tokenizer, Tokens};
use crate::{Result, Runtime, Setting, message};

named!(TextTable, "of", [
    Transitions: "transitions", WordLengths: "word-lengths", Sentences: "sentences",
]);

impl TextTable {
    /// How text is cut for it by default.
    pub fn tokenizer(self) -> Tokenizer {
        let tokens = if self == Self::Sentences { Tokens::Whitespace } else { Tokens::Letters };
        Tokenizer { tokens, ..Tokenizer::default() }
    }

    /// What its rows and its columns are.
    pub fn names(self) -> [&'static str; 2] {
        match self {
            Self::Transitions => ["previous", "next"],
            Self::WordLengths => ["length", "letter"],
            Self::Sentences => ["sentence", "token"],
        }
    }
}

impl Counts {
    /// As [`read`](Self::read), perhaps in lower case, with a note of labels that look like slips.
    pub fn of_table(
        input: &Input,
        columns: &[String],
        lowercase: bool,
        runtime: &Runtime,
    ) -> Result<Self> {
        let counts = Self::read(input, columns, runtime)?.0;
        let lowered =
            counts.labels.iter().map(str::to_lowercase).zip(counts.values.iter().copied());
        let counts = lowercase.then(|| Self::new(lowered)).transpose()?.unwrap_or(counts);
        note_look_alikes(&[&counts], runtime);
        Ok(counts)
    }
}

impl CountTable {
    /// As [`read`](Self::read), perhaps in lower case, with notes of what looks like a slip.
    pub fn of_table(
        input: &Input,
        columns: &[String],
        lowercase: bool,
        runtime: &Runtime,
    ) -> Result<Self> {
        let table = Self::read(input, columns, runtime)?.0;
        if let Some(name) = table.rising_column().filter(|_| columns.is_empty()) {
            runtime.note(message!(
                "the column {name:?} is taken as counts. If it labels the rows, name it with {}",
                Setting::any("columns")
            ));
        }
        let table = if lowercase { table.lowercased()? } else { table };
        note_look_alikes(&[table.rows(), table.columns()], runtime);
        Ok(table)
    }

    /// With the labels in lower case, and the counts of those that then meet added up.
    fn lowercased(&self) -> Result<Self> {
        let [rows, columns] = [self.rows(), self.columns()]
            .map(|side| Vec::from_iter(side.labels().iter().map(str::to_lowercase)));
        Self::new(self.cells_with_labels().map(|(row, at, n)| (&rows[row], &columns[at], n)))
    }

    /// In a grid of numbers alone, years or doses pass for counts.
    fn rising_column(&self) -> Option<&str> {
        let (rows, columns) = (self.rows().labels(), self.columns().labels());
        let is_numbered = (1..).zip(rows.iter()).all(|(place, label)| label.parse() == Ok(place));
        let rises = (1..rows.len()).all(|row| self.count(row - 1, 0) < self.count(row, 0));
        (is_numbered && rises && rows.len() > 1 && columns.len() > 2).then(|| &columns[0])
    }
}

fn note_look_alikes(sides: &[&Counts], runtime: &Runtime) {
    if let Some([one, other]) = sides.iter().find_map(|side| side.labels().look_alikes()) {
        runtime.note(format!("labels are taken as written, so {one:?} and {other:?} count apart"));
    }
}
