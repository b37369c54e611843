//! What a job wants of each record.

use super::InputOptions;
use super::InputProblem;

/// What is wanted from the input. Decoding a block needs it too.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(super) options: &'a InputOptions,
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
            added_fields: None,
            id_field: None,
            keeps: Keeps::default(),
            is_copying: false,
        }
    }

    pub(super) fn check_clash(&self, field: &[u8]) -> Result<(), InputProblem> {
        let mut added = self.added_fields.unwrap_or_default().iter();
        let clash = added.find(|added| added.as_bytes() == field);
        clash.map_or(Ok(()), |name| Err(InputProblem::FieldClash(name.clone())))
    }

    /// The column that holds the text.
    pub(super) fn column_among(&self, names: &[String]) -> Result<usize, InputProblem> {
        names.iter().try_for_each(|name| self.check_clash(name.as_bytes()))?;
        column_named(&self.options.field, names).ok_or_else(|| self.not_among(names))
    }

    pub(super) fn id_column_among(&self, names: &[String]) -> Option<usize> {
        column_named(self.id_field?, names)
    }

    pub(super) fn not_among(&self, names: &[String]) -> InputProblem {
        let found = names.iter().take(40).map(|name| name.chars().take(60).collect()).collect();
        InputProblem::NoSuchField { wanted: self.options.field.clone(), found }
    }
}

/// The column of that name, else of that name in another case.
fn column_named(wanted: &str, names: &[String]) -> Option<usize> {
    let alike = |name: &String| name.trim().to_lowercase() == wanted.to_lowercase();
    names.iter().position(|name| name == wanted).or_else(|| names.iter().position(alike))
}
