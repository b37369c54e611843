//! Reads Arrow's own formats: the file, which is also Feather's, and the stream.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::ArrowError;
use positioned_io::{ReadAt, SizeCursor};

use super::{Choice, Head, OpenGroup, Storage};

pub(super) fn head(file: &Arc<File>, path: &Path) -> Result<Head, ArrowError> {
    let mut start = [0; 6];
    file.read_at(0, &mut start)?;
    let refused = |cause: &str| Err(ArrowError::IpcError(cause.to_owned()));
    let is_stream = match &start {
        b"ARROW1" => false,
        [0xff, 0xff, 0xff, 0xff, ..] => true,
        [b'F', b'E', b'A', b'1', ..] => return refused("it is Feather 1. Save it as version 2"),
        _ => return refused("it does not begin as an Arrow file or stream does"),
    };
    let schema = reader(file, is_stream, None, Arc::default())?.schema();
    Ok(Head::new(path, Arc::unwrap_or_clone(schema), Storage::Arrow { is_stream }))
}

pub(super) fn open(choice: &Choice) -> Result<OpenGroup, ArrowError> {
    let is_stream = matches!(choice.head.storage, Storage::Arrow { is_stream: true });
    let roots = choice.head.roots().iter().enumerate();
    let read = roots.filter(|(_, root)| choice.leaves.binary_search(&root.leaves.start).is_ok());
    let (columns, bytes) = (read.map(|(at, _)| at).collect(), Arc::<AtomicU64>::default());
    let batches = reader(&choice.file, is_stream, Some(columns), bytes.clone())?;
    Ok(OpenGroup {
        rest: RecordBatch::new_empty(batches.schema()).into(),
        batches,
        categories: Arc::default(),
        progress: Box::new(move |_| bytes.swap(0, Ordering::Relaxed)),
    })
}

fn reader(
    file: &File,
    is_stream: bool,
    columns: Option<Vec<usize>>,
    bytes: Arc<AtomicU64>,
) -> Result<Box<dyn RecordBatchReader + Send>, ArrowError> {
    let file = Counted { file: SizeCursor::new(file.try_clone()?), bytes };
    Ok(match is_stream {
        true => Box::new(StreamReader::try_new_buffered(file, columns)?),
        false => Box::new(FileReader::try_new(file, columns)?),
    })
}

/// A file, and how much has been read from it.
struct Counted {
    file: SizeCursor<File>,
    bytes: Arc<AtomicU64>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.bytes.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}

impl Seek for Counted {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
