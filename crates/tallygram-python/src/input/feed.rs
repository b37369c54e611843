//! Streams texts from Python's thread to a job's, so that a generator need not fit in memory.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{self, Receiver, Sender};

use pyo3::prelude::*;
use tallygram::input::Input;
use tallygram::text::Tokenizer;

use super::texts::{Source, Text};
use crate::arguments::Object;

/// About how much is sent at a time.
const CHUNK_BYTES: usize = 256 << 10;

/// Python's end.
pub struct Feed<'py> {
    source: Source<'py>,
    pub tokenizer: Tokenizer,
    sent: usize,
    has_ended: bool,
    chunks: Sender<String>,
}

impl<'py> Feed<'py> {
    /// The input calls `ask` from any thread, and is then owed one [`send_more`](Self::send_more).
    pub fn new(texts: &Object<'py>, ask: impl Fn() + Send + 'static) -> PyResult<(Self, Input)> {
        let (sender, chunks) = mpsc::channel();
        let feed = Self {
            source: Source::of(texts)?,
            tokenizer: Tokenizer::default(),
            sent: 0,
            has_ended: false,
            chunks: sender,
        };
        let outlet = Outlet { ask, chunks, current: Cursor::default(), has_asked: false };
        Ok((feed, Input::reader(outlet)))
    }

    /// Sends some whole lines, or an empty chunk after the last.
    pub fn send_more(&mut self) -> PyResult<()> {
        let (mut chunk, start) = (String::new(), self.sent);
        let mut add = |text: Option<&str>| {
            let text = text.unwrap_or_default();
            if self.tokenizer.joins_lines() {
                // The text must stay one line. A normaliser deletes either character.
                chunk.push_str(&text.replace('\n', "\r"));
            } else {
                chunk.push_str(text);
            }
            chunk.push('\n');
            self.sent += 1;
            chunk.len() >= CHUNK_BYTES
        };
        let mut is_full = false;
        match &mut self.source {
            _ if self.has_ended => {}
            Source::Items(items) => {
                let mut items = (start..).zip(items);
                while !is_full && let Some((row, item)) = items.next() {
                    is_full = add(Text::in_row(row, &item?, &self.tokenizer.tokens)?.get());
                }
            }
            Source::Arrow(column) => {
                let mut texts = column.texts_from(start);
                while !is_full && let Some(text) = texts.next() {
                    is_full = add(text?);
                }
            }
        }
        self.has_ended = !is_full;
        // The job may have failed meanwhile, which it will report itself.
        let _ = self.chunks.send(chunk);
        Ok(())
    }
}

/// The job's end.
struct Outlet<F> {
    ask: F,
    chunks: Receiver<String>,
    current: Cursor<String>,
    has_asked: bool,
}

impl<F: Fn()> Read for Outlet<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.position() == self.current.get_ref().len() as u64 {
            if !std::mem::replace(&mut self.has_asked, true) {
                (self.ask)();
            }
            self.current = Cursor::new(self.chunks.recv().map_err(io::Error::other)?);
            // Python makes the next chunk while this one is worked on.
            (self.ask)();
        }
        self.current.read(buffer)
    }
}
