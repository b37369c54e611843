//! What a job wants of each record.

use super::{InputOptions, InputProblem};
use crate::Setting;

/// What is wanted from the input. Decoding a block needs it too.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(super) options: &'a InputOptions,
    /// The columns that are wanted in place of a text. An empty list stands for all.
    pub(super) columns: Option<&'a [String]>,
    /// If records are wanted one by one, the names of the fields that will be added to them.
    pub(super) added_fields: Option<&'a [String]>,
    /// The field that names a record, if ids are wanted.
    pub(super) id_field: Option<&'a str>,
    pub(super) keeps: Keeps,
    /// Whether JSON Lines are kept byte for byte, even where they are not quite JSON.
    pub(super) is_copying: bool,
}

/// What records keep besides their text.
#[derive(Clone, Copy, Default)]
pub(crate) struct Keeps {
    /// Their fields as a JSON object.
    pub(crate) json: bool,
    /// Themselves, in their own format.
    pub(crate) own: bool,
}

impl<'a> Request<'a> {
    pub(super) fn new(options: &'a InputOptions) -> Self {
        Self {
            options,
            columns: None,
            added_fields: None,
            id_field: None,
            keeps: Keeps::default(),
            is_copying: false,
        }
    }

    /// The fields that a file must have.
    pub(super) fn wanted(&self) -> &'a [String] {
        self.columns.unwrap_or(std::slice::from_ref(&self.options.field))
    }

    /// The setting that chose those.
    fn setting(&self) -> &'static str {
        self.columns.map_or(self.options.settings.field, |_| "columns")
    }

    pub(super) fn check_clash(&self, field: &[u8]) -> Result<(), InputProblem> {
        let mut added = self.added_fields.unwrap_or_default().iter();
        let clash = added.find(|added| added.as_bytes() == field);
        clash.map_or(Ok(()), |name| Err(InputProblem::FieldClash(name.clone())))
    }

    /// The columns that are wanted, or else the one that holds the text.
    pub(super) fn columns_among(&self, names: &[String]) -> Result<Vec<usize>, InputProblem> {
        names.iter().try_for_each(|name| self.check_clash(name.as_bytes()))?;
        let find =
            |name: &String| column_named(name, names).ok_or_else(|| self.not_among(name, names));
        match self.wanted() {
            [] => Ok(Vec::from_iter(0..names.len())),
            wanted => wanted.iter().map(find).collect(),
        }
    }

    pub(super) fn id_column_among(&self, names: &[String]) -> Option<usize> {
        column_named(self.id_field?, names)
    }

    pub(super) fn not_among(&self, wanted: &str, names: &[String]) -> InputProblem {
        InputProblem::no_such_field(wanted, names, self.setting())
    }

    pub(super) fn no_text_in(&self, field: &str) -> InputProblem {
        InputProblem::NoTextIn(field.to_owned(), Setting::any(self.setting()))
    }
}

/// The column of that name, else of that name in another case.
pub(crate) fn column_named(wanted: &str, names: &[String]) -> Option<usize> {
    let lowercase = wanted.to_lowercase();
    let alike = |name: &String| name.trim().to_lowercase() == lowercase;
    names.iter().position(|name| name == wanted).or_else(|| names.iter().position(alike))
}
