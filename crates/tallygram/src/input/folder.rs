//! Lists the files of a folder, without those that only describe the others.

use std::path::{Path, PathBuf};

use super::{Compression, Format, InputProblem};
use crate::{Error, Result};

/// What `datasets` saves beside its shards. The first two show that it did.
const DATASET_FILES: [&str; 4] =
    ["dataset_info.json", "dataset_dict.json", "dataset_infos.json", "state.json"];
const DESCRIPTIONS: [&str; 3] = ["readme", "license", "licence"];

const ARCHIVES: [&str; 9] = ["tar", "tgz", "tbz", "tbz2", "txz", "tzst", "zip", "7z", "rar"];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Markdown,
    OtherDocument,
    Shard,
}

/// The files to be read, in order, and those that are left out though they are not hidden.
pub(crate) fn files_in(folder: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    let (mut files, mut left_out) = (Vec::new(), Vec::new());
    let walk = walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name();
    let mut versioned = None;
    let is_wanted = |entry: &walkdir::DirEntry| match name_of(entry.path()) {
        _ if entry.depth() == 0 => true,
        _ if let Some(kind) = table_kind(entry.path()) => {
            versioned = Some(kind);
            false
        }
        // Spark's tasks write here, and those that fail leave copies of their rows.
        b"_temporary" => {
            left_out.push(entry.path().to_owned());
            false
        }
        name => !name.starts_with(b"."),
    };
    for entry in walk.into_iter().filter_entry(is_wanted) {
        let entry = entry.map_err(|error| Error::io("read", folder)(error.into()))?;
        if entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    if let Some(kind) = versioned {
        return Err(InputProblem::VersionedTable(kind).in_file(folder));
    }
    left_out.extend(files.extract_if(.., |file| is_bookkeeping(file, folder)));
    // A README is a document like any other among documents of its kind, and so is one alone.
    let mut kinds = Vec::new();
    for kind in files.iter().filter(|file| !is_description(file)).map(|file| kind_of(file)) {
        kinds.extend(Some(kind).filter(|kind| !kinds.contains(kind)));
    }
    let is_odd = |file: &mut PathBuf| is_description(file) && !kinds.contains(&kind_of(file));
    if !kinds.is_empty() {
        left_out.extend(files.extract_if(.., is_odd));
    }
    left_out.sort();
    Ok((files, left_out))
}

/// The kind of table whose log this is. Only that log knows which of the files still count.
fn table_kind(path: &Path) -> Option<&'static str> {
    match name_of(path) {
        b"_delta_log" => Some("Delta Lake"),
        b".hoodie" => Some("Hudi"),
        name if name.starts_with(b"snap-") && name.ends_with(b".avro") => Some("Iceberg"),
        _ => None,
    }
}

/// Refuses an archive, whose files would otherwise be read as one text with their headers in it.
pub(super) fn check_is_no_archive(path: &Path) -> Result<()> {
    match ARCHIVES.contains(&&*Compression::inner_extension(path)) {
        true => Err(InputProblem::Archive.in_file(path)),
        false => Ok(()),
    }
}

/// Whether it is what a program keeps beside its shards. By Hadoop's custom such names start with
/// `_`, but so do those of some documents and of partitions, such as `_index.md` and `_year=2020`.
fn is_bookkeeping(file: &Path, folder: &Path) -> bool {
    let is_marked = |part: &Path| name_of(part).starts_with(b"_") && !name_of(part).contains(&b'=');
    let is_document = || file.extension().is_some() && kind_of(file) != Kind::Shard;
    let is_saved_dataset = || DATASET_FILES[..3].iter().any(|it| file.with_file_name(it).exists());
    let name = name_of(file);
    // `map` and `filter` leave their results beside a saved dataset.
    let is_cache = name.starts_with(b"cache-") && name.ends_with(b".arrow");
    let is_of_datasets = is_cache || DATASET_FILES.iter().any(|known| known.as_bytes() == name);
    (file.strip_prefix(folder).is_ok_and(|it| it.ancestors().any(is_marked)) && !is_document())
        || name.ends_with(b".crc")
        // Excel's lock on a workbook that is open.
        || name.starts_with(b"~$")
        || (is_of_datasets && is_saved_dataset())
}

fn is_description(file: &Path) -> bool {
    let stem = file.file_stem().unwrap_or_default();
    DESCRIPTIONS.iter().any(|known| stem.eq_ignore_ascii_case(known))
        && kind_of(file) != Kind::Shard
}

fn kind_of(file: &Path) -> Kind {
    let is_shard = Format::of_path(file) != Format::Text
        || Compression::of_path(file) != Compression::None
        || name_of(file).starts_with(b"part-");
    match file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md")) {
        true => Kind::Markdown,
        false if is_shard => Kind::Shard,
        false => Kind::OtherDocument,
    }
}

fn name_of(path: &Path) -> &[u8] {
    path.file_name().unwrap_or_default().as_encoded_bytes()
}
