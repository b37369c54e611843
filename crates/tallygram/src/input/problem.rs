//! What can be wrong with a file of text or records.

use super::InputOptions;
use crate::Setting;
use crate::error::{placed, problems};

problems! {
    /// What is wrong with a file of text or records.
    InputProblem {
        WrongEncoding(encoding: &'static str, setting: Setting) =>
            "not valid {encoding}. Name the file's encoding with {} (such as windows-1252), or \
             leave such lines out with {}",
            *setting, Setting::on("skip_invalid");
        NotUtf8 => "a text is not valid UTF-8. Leave such rows out with {}", Setting::on("skip_invalid");
        NotText(kind: &'static str, remedy: Setting) =>
            "this is not text but looks like {kind}. Pass {}", *remedy;
        Utf32 => "this looks like UTF-32. Save it as UTF-8";
        Compressed(extension: &'static str, setting: Setting) =>
            "this is not text but looks like compressed data. Give its name the extension \
             .{extension}, or add that to {}, as in text.{extension}",
            *setting;
        ZipOrOffice(remedy: Setting) =>
            "this is not text but looks like an Excel or Word file, or a zip archive. For a \
             workbook, pass {}. Save a document as text, and unpack an archive",
            *remedy;
        Archive => "this is an archive of files. Unpack it, and name the folder or a file in it";
        LineTooLong(limit: usize) =>
            "the line is longer than the limit of {limit} bytes. Put one sentence on each line";
        RowTooLong(limit: usize) =>
            "the row is longer than the limit of {limit} bytes. If a quote in it is ordinary \
             text, pass {}",
            Setting::off("quoting");
        RecordTooLong(limit: usize) => "the record is longer than the limit of {limit} bytes";
        WorkbookTooLarge(limit: u64) =>
            "the sheet would expand past the limit of {limit} bytes for a workbook of this size. \
             Delete any cells that lie far from the table, or save it as CSV";
        OpenDocument => "this is an OpenDocument file. Save it as .xlsx or CSV";
        DocumentTooLong(limit: usize) =>
            "the file is longer than the limit of {limit} bytes for one document. Pass {}",
            Setting::to("per", "line");
        EmptyFolder => "the folder holds no files";
        VersionedTable(kind: &'static str) =>
            "this folder holds a table in {kind}'s format, whose files include rows that were \
             since replaced or deleted. Export its current version to Parquet, and name that";
        InvalidJson(cause: String) =>
            "not a JSON object ({cause}). JSON Lines has one object on each line, and {} \
             leaves out the lines that are not",
            Setting::on("skip_invalid");
        UnknownField { wanted: String, found: Vec<String>, setting: &'static str } =>
            "no {} {wanted:?} among {found:?}. Choose one with {}", noun(setting), Setting::any(setting);
        UnknownHeading { wanted: String, found: Vec<String>, setting: &'static str, header: &'static str } =>
            "no {} {wanted:?} among {found:?}. Choose one with {}. If the table has no header, \
             pass {} and give numbers",
            noun(setting), Setting::any(setting), Setting::off(header);
        LateField(field: String) =>
            "the record has a field {field:?}, which the file's first records lack. Put one that \
             has all fields first, or leave such records out with {}",
            Setting::on("skip_invalid");
        NoTextIn(field: String, setting: Setting) =>
            "the field {field:?} does not hold text. Choose another with {}, or use {}",
            *setting, Setting::on("skip_invalid");
        FieldClash(field: String) =>
            "the record already has a field {field:?}. Give the new fields a {}",
            Setting::any("prefix");
        TooManyFields { expected: usize, found: usize } =>
            "the row has {found} fields and the header {expected}. Put quotes around text that \
             holds the separator, or use {}",
            Setting::on("skip_invalid");
        UnclosedQuote =>
            "a field opens with a quote but does not end with one. If quotes are ordinary text in \
             this file, pass {}",
            Setting::off("quoting");
        NeedsFeature(feature: &'static str) =>
            "this needs the feature `{feature}`, which tallygram was built without";
        UnreadableAs { format: &'static str, cause: String } => "not readable as {format}: {cause}";
        InputChanged => "it changed during the run. Run again once nothing is writing to it";
        UnnamedFormat { kind: &'static str, format: &'static str, setting: &'static str } =>
            "it looks like {kind}, but its name does not say so. Pass {}, or {} to take its \
             lines as they are",
            Setting::to(setting, format), Setting::to(setting, "text");
        NoSentences => "holds no sentences";
        AmbiguousNumber(cell: String) =>
            "{cell:?} could be a whole number or a fraction. Write it as 1234, or as 1.2340";
    }
}

placed!(InputProblem);

impl InputProblem {
    /// A setting names a field that is not among these.
    pub(crate) fn no_such_field(wanted: &str, names: &[String], setting: &'static str) -> Self {
        Self::UnknownField { wanted: wanted.to_owned(), found: some_of(names), setting }
    }

    /// What was taken for a table's header may be its first row.
    pub(super) fn in_table(self, options: &InputOptions) -> Self {
        match self {
            Self::UnknownField { wanted, found, setting } if options.header => {
                Self::UnknownHeading { wanted, found, setting, header: options.settings.header }
            }
            other => other,
        }
    }
}

/// As much of a list of names as a message has room for.
pub(crate) fn some_of(names: &[String]) -> Vec<String> {
    names.iter().take(40).map(|name| name.chars().take(60).collect()).collect()
}

fn noun(setting: &str) -> &'static str {
    match setting {
        "columns" => "column",
        "sheet" | "right_sheet" => "sheet",
        _ => "field",
    }
}
