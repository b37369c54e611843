//! What can be wrong with a file that tallygram writes.

use std::io;

use crate::Setting;
use crate::error::{placed, problems, without_number};

problems! {
    /// What is wrong with a file that tallygram writes.
    FileProblem {
        Overtaken =>
            "another writer has changed it since it was opened, and saving would undo that. Open \
             it again, and repeat the addition";
        ForeignFile(kind: &'static str) => "not a tallygram {kind}";
        NewerFormat { found: u32, supported: u32 } =>
            "format version {found} is newer than version {supported}. Upgrade tallygram";
        TooMuchForWorkbook(limit: &'static str) =>
            "a workbook holds at most {limit}. Write .csv instead";
        NoScratch(cause: io::Error) =>
            "{}. Choose another folder with {}", without_number(cause), Setting::any("temp_dir");
        TooManyColumns =>
            "the records have more than 16,384 different fields, which is too many for a table. \
             Write .jsonl instead";
        Truncated => "the file is cut short. Copy or build it again";
        Damaged(part: &'static str) => "the file is damaged ({part}). Copy or build it again";
    }
}

placed!(FileProblem);
