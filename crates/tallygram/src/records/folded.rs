//! Keeps a journal, between runs, in the names of empty files.
//!
//! Given a folder, Polars reads every file in it that is not empty, hidden or not. A journal beside
//! the folder would be lost when that is moved, and could not be written beside a mount point.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};

use crate::Runtime;
use crate::input::Compression;

const FOLDER: &str = ".tallygram-done";
/// They make a hidden name of 137 characters, which even encrypted file systems take.
const BYTES_PER_NAME: usize = 96;
const NUMBER_DIGITS: usize = 8;

pub(super) fn is_in(folder: &Path) -> bool {
    folder.join(FOLDER).exists()
}

pub(super) fn fold(folder: &Path, mut lines: Vec<u8>) -> io::Result<()> {
    let folder = folder.join(FOLDER);
    Compression::Zstd.compress(&mut lines)?;
    fs::create_dir(&folder)?;
    lines.chunks(BYTES_PER_NAME).enumerate().try_for_each(|(number, bytes)| {
        let name = format!(".{number:0NUMBER_DIGITS$}{}", BASE64.encode(bytes));
        File::create(folder.join(name)).map(drop)
    })
}

/// Moves the folded lines, if there are any, to the end of a file. Names that a crash left
/// incomplete fail their checksum, and the file still has their lines.
pub(super) fn unfold(folder: &Path, file: &mut File) -> io::Result<()> {
    let folder = folder.join(FOLDER);
    let mut names = match fs::read_dir(&folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        files => files?.map(|file| Ok(file?.file_name())).collect::<io::Result<Vec<_>>>()?,
    };
    names.sort();
    let pieces = names
        .iter()
        .filter_map(|name| BASE64.decode(name.to_str()?.get(1 + NUMBER_DIGITS..)?).ok());
    let stored = Box::new(io::Cursor::new(Vec::from_iter(pieces.flatten())));
    let mut lines = Vec::new();
    if Compression::Zstd.decompress(stored, &Runtime::default())?.read_to_end(&mut lines).is_ok() {
        file.write_all(&lines)?;
    }
    fs::remove_dir_all(folder)
}
