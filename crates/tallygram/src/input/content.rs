//! Tells what a file is that was taken for text, so that the message can say how to read it.

use super::{Compression, InputOptions, InputProblem};
use crate::Setting;

/// Refuses a file that starts with these bytes, if they show what else than text it is.
pub(super) fn check_is_text(start: &[u8], options: &InputOptions) -> Result<(), InputProblem> {
    let settings = options.settings;
    let zeros_from = |first| {
        start.len() >= 12 && start.iter().skip(first).step_by(2).take(6).all(|&byte| byte == 0)
    };
    let format = |kind, name| InputProblem::NotText(kind, Setting::to(settings.format, name));
    let encoding = |name| InputProblem::NotText("UTF-16", Setting::to(settings.encoding, name));
    let is_tar = matches!(start.get(257..), Some([b'u', b's', b't', b'a', b'r', 0, ..]))
        || start.get(257..265) == Some(b"ustar  \0");
    Err(match (start, Compression::of_content(start)) {
        ([b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..], _) => {
            InputProblem::ZipOrOffice(Setting::to(settings.format, "xlsx"))
        }
        ([b'7', b'z', 0xbc, 0xaf, ..] | [b'R', b'a', b'r', b'!', 0x1a, 7, ..], _) => {
            InputProblem::Archive
        }
        _ if is_tar => InputProblem::Archive,
        ([b'P', b'A', b'R', b'1', 0x15, ..], _) => format("Parquet", "parquet"),
        (
            [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] | [0xff, 0xff, 0xff, 0xff, _, _, _, 0, ..],
            _,
        ) => format("Arrow", "arrow"),
        _ if zeros_from(0) && !zeros_from(1) => encoding("utf-16be"),
        _ if zeros_from(1) && !zeros_from(0) => encoding("utf-16le"),
        (_, Compression::None) => return Ok(()),
        // Text too can begin with `BZh9`, so the mark of a first block must follow.
        (_, Compression::Bzip2) if !start[4..].starts_with(b"1AY&SY") => return Ok(()),
        (_, compression) => {
            InputProblem::Compressed(compression.name(), Setting::any(settings.format))
        }
    })
}

/// Refuses a file that nothing names as a table, if the user has chosen a field that it has.
pub(super) fn check_is_no_table(start: &[u8], options: &InputOptions) -> Result<(), InputProblem> {
    if options.format.is_some() || options.field == "text" {
        return Ok(());
    }
    let line = String::from_utf8_lossy(super::lines_of(start).next().unwrap_or(start));
    let is_field = |cell: &str| cell.trim_matches(['"', '\r']).eq_ignore_ascii_case(&options.field);
    let format = if line.contains('\t') { "tsv" } else { "csv" };
    let is_table =
        if options.header { line.split(['\t', ',', ';']).any(is_field) } else { format == "tsv" };
    let (kind, setting) = ("a table with the field that you named", options.settings.format);
    if is_table { Err(InputProblem::UnnamedFormat { kind, format, setting }) } else { Ok(()) }
}
