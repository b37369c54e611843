//! An index's file.

use std::borrow::Cow;
use std::fs::File;
use std::path::Path;
use std::sync::Mutex;

use bytemuck::cast_slice;
use serde::{Deserialize, Serialize};

use super::{Index, Postings};
use crate::docs::Settings;
use crate::docs::records::{RecordCounts, Records};
use crate::docs::space::Space;
use crate::docs::terms::Rules;
use crate::input::Source;
use crate::store::{Container, FileProblem, Kind, Lineage, Output, Strings, Tag, container_of};
use crate::{Error, Result, Runtime};

const KIND: Kind = Kind { tag: *b"docindex", name: "index", version: 1 };
const DESCRIPTION: Tag = *b"describe";

#[derive(Serialize, Deserialize)]
struct Description {
    settings: Settings,
    records: RecordCounts,
}

impl Index {
    /// Opens a saved index, and [verifies](Self::verify) it. A pipe, or `-` for standard input, is
    /// read into memory.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_unverified(path)?.verified()
    }

    /// Opens it without reading all of it, so that damage may give wrong results.
    pub fn open_unverified(path: impl AsRef<Path>) -> Result<Self> {
        let (path, source) = (path.as_ref(), Source::of_path(path.as_ref()));
        if source.size().is_none() {
            let bytes = source.open(&Runtime::default())?.into_bytes()?;
            return Self::of_file(Container::of_bytes(bytes, source.name(), &KIND)?);
        }
        let file = File::open(path).map_err(Error::io("read", path))?;
        let file = Container::map(&file, path, &KIND)?;
        let lineage = Lineage::default();
        lineage.note(path, file.bytes());
        Ok(Self { lineage, ..Self::of_file(file)? })
    }

    /// The index whose file has these bytes.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        Self::of_file(Container::of_bytes(bytes, Path::new("the index"), &KIND)?)?.verified()
    }

    fn verified(self) -> Result<Self> {
        self.verify(&Runtime::default()).map(|()| self)
    }

    /// Writes it, and finishes the output.
    ///
    /// An index that was [extended](Self::extended) does not replace the file that it came from if
    /// another writer has changed that since. That is [`FileProblem::Overtaken`](crate::store::FileProblem).
    pub fn save(&self, mut output: Output, runtime: &Runtime) -> Result<()> {
        output.keep_cached();
        self.with_pieces(runtime, |pieces| self.lineage.save(output, pieces, runtime))?
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.with_pieces(&Runtime::default(), |pieces| pieces.concat())
    }

    /// Checks every byte of the file that it was opened from against its checksums.
    pub fn verify(&self, runtime: &Runtime) -> Result<()> {
        self.file.as_ref().map_or(Ok(()), |file| file.verify(runtime))
    }

    pub(super) fn name(&self) -> &Path {
        self.file.as_ref().map_or(Path::new("the index"), Container::path)
    }

    fn with_pieces<T>(&self, runtime: &Runtime, take: impl FnOnce(&[Cow<[u8]>]) -> T) -> Result<T> {
        // New checksums would hide any damage.
        if let Some(file) = &self.file {
            return Ok(take(&[file.bytes().into()]));
        }
        let Self { settings, records, space, postings, .. } = self;
        let description =
            Description { settings: settings.clone(), records: records.counts.clone() };
        let description = serde_json::to_vec(&description).expect("it is plain data");
        let sections = [
            (&DESCRIPTION, &description[..]),
            (b"spelling", cast_slice(&self.spellings)),
            (b"wordindx", cast_slice(&self.word_index)),
            (b"longword", cast_slice(&self.long_words)),
            (b"idf\0\0\0\0\0", cast_slice(&space.idf)),
            (b"ids\0\0\0\0\0", cast_slice(&records.ids.text)),
            (b"idends\0\0", cast_slice(&records.ids.ends)),
            (b"starts\0\0", cast_slice(&space.starts)),
            (b"entries\0", cast_slice(&space.entries)),
            (b"factors\0", cast_slice(&space.factors)),
            (b"lists\0\0\0", cast_slice(&postings.lists)),
            (b"postings", cast_slice(&postings.documents)),
            (b"levels\0\0", cast_slice(&postings.levels)),
            (b"columns\0", cast_slice(&postings.columns)),
        ];
        container_of(&KIND, &sections, runtime).map(|pieces| take(&pieces))
    }

    fn of_file(file: Container) -> Result<Self> {
        let Description { settings, records } = file.read_json(DESCRIPTION)?;
        let space = Space {
            weighting: settings.weighting,
            starts: file.array(*b"starts\0\0")?,
            entries: file.array(*b"entries\0")?,
            idf: file.array(*b"idf\0\0\0\0\0")?,
            factors: file.array(*b"factors\0")?,
        };
        let word_index = file.array(*b"wordindx")?;
        let counts = [records.with_ids, records.documents, space.len() as u64];
        if word_index.is_empty() || !counts.is_sorted() || records.first_row > 1 {
            return Err(file.damaged("its parts do not fit together"));
        }
        Ok(Self {
            rules: Rules::of(&settings.analyzer)?,
            settings,
            records: Records {
                ids: Strings {
                    text: file.array(*b"ids\0\0\0\0\0")?,
                    ends: file.array(*b"idends\0\0")?,
                },
                fields: <Strings>::default().stored(),
                counts: records,
                runs: Vec::new(),
                files: Vec::new(),
            },
            spellings: file.array(*b"spelling")?,
            word_index,
            long_words: file.array(*b"longword")?,
            postings: Postings {
                rows: space.len(),
                lists: file.array(*b"lists\0\0\0")?,
                documents: file.array(*b"postings")?,
                levels: file.array(*b"levels\0\0")?,
                columns: file.array(*b"columns\0")?,
            },
            space,
            file: Some(file),
            lineage: Lineage::default(),
            spare: Mutex::default(),
        })
    }
}

/// What an index knows of the files that it came from, which must go with its bytes to another
/// process, or it could there undo what others have added.
pub fn lineage_of(index: &Index) -> Vec<u8> {
    index.lineage.to_bytes()
}

/// The index that had these bytes and this [lineage](lineage_of).
pub fn index_with_lineage(bytes: Vec<u8>, lineage: Option<&[u8]>) -> Result<Index> {
    let index = Index::from_bytes(bytes)?;
    let damaged = || FileProblem::Damaged("its lineage is unreadable").in_file(index.name());
    let lineage =
        lineage.map(|bytes| Lineage::from_bytes(bytes).ok_or_else(damaged)).transpose()?;
    Ok(Index { lineage: lineage.unwrap_or_default(), ..index })
}
