//! One thread's way from a line to its pieces.

use std::io::Write;
use std::sync::MutexGuard;

use super::bpe::Merger;
use super::cache::Cache;
use super::file::Algorithm;
use super::unigram::Lattice;
use super::{Cut, Model, SPACE};
use crate::input::BLOCK_BYTES;
use crate::text::Span;

/// Words are looked up so many at a time.
const BATCH_WORDS: usize = 1024;

pub(in crate::text) struct Encoder<'a> {
    model: &'a Model,
    workspace: Option<Box<Workspace>>,
    home: Option<MutexGuard<'a, Option<Box<Workspace>>>>,
}

#[derive(Default)]
pub(super) struct Workspace {
    cache: Cache,
    buffers: Buffers,
}

#[derive(Default)]
struct Buffers {
    normalized: Vec<u8>,
    words: Vec<Span>,
    ids: Vec<u32>,
    lattice: Lattice,
    merger: Merger,
    cuts: Vec<Cut>,
    written: Vec<u8>,
}

impl<'a> Encoder<'a> {
    pub(super) fn new(model: &'a Model) -> Self {
        let mut home = model.caches.borrow();
        Self { model, workspace: home.as_mut().and_then(|home| home.take()), home }
    }

    /// Appends the line's pieces, each with a space after it.
    pub(in crate::text) fn push_line(&mut self, line: &str, out: &mut String) {
        let model = self.model;
        let workspace = self.workspace.get_or_insert_with(|| model.caches.make());
        let share = model.caches.share();
        let Workspace { cache, buffers } = &mut **workspace;
        let Buffers { normalized: text, words, ids, lattice, merger, cuts, written } = buffers;
        model.normalizer.apply(line, text);
        written.clear();
        let (mut rest, mut sum) = (&text[..], 0.0);
        while !rest.is_empty() {
            let length = first_words(rest, model.keeps_words_apart, words);
            cache.make_room(share, words.len());
            cache.find_all(rest, words, ids);
            for (span, &id) in words.iter().zip(&*ids) {
                if cache.replay(id, &mut sum, written) {
                    continue;
                }
                let (word, start) = (span.of(rest), written.len());
                let limit = match model.algorithm {
                    Algorithm::Unigram => lattice.cut(model, word, &mut sum, cuts),
                    Algorithm::Bpe => {
                        merger.cut(model, word, cuts);
                        f32::INFINITY
                    }
                };
                write(word, cuts, model.has_byte_fallback, written);
                cache.remember(word, cuts, &written[start..], limit);
            }
            rest = &rest[length..];
        }
        out.push_str(simdutf8::basic::from_utf8(written).expect("pieces are whole characters"));
        if text.len() > 4 * BLOCK_BYTES {
            *buffers = Buffers::default();
        }
    }
}

impl Drop for Encoder<'_> {
    fn drop(&mut self) {
        if let Some(home) = &mut self.home {
            **home = self.workspace.take();
        }
    }
}

/// Replaces `words` by the text's first ones, each with the spaces before it, and returns their
/// length. Unless `splits`, the whole text is one word.
fn first_words(text: &[u8], splits: bool, words: &mut Vec<Span>) -> usize {
    words.clear();
    let mut start = 0;
    for (index, chunk) in text.chunks(64).enumerate().take_while(|_| splits) {
        let spaces =
            (0..).zip(chunk).fold(0u64, |bits, (at, &byte)| bits | u64::from(byte == b' ') << at);
        let follows_space = index == 0 || text[64 * index - 1] == b' ';
        let mut ends = spaces & !(spaces << 1 | u64::from(follows_space));
        while ends != 0 {
            let end = 64 * index as u32 + ends.trailing_zeros();
            words.push(Span { start: std::mem::replace(&mut start, end), end });
            ends &= ends - 1;
        }
        if words.len() >= BATCH_WORDS {
            return start as usize;
        }
    }
    words.push(Span { start, end: text.len() as u32 });
    text.len()
}

/// Unknown characters in a row are one piece, or with `as_bytes` a piece for each byte.
fn write(text: &[u8], cuts: &[Cut], as_bytes: bool, out: &mut Vec<u8>) {
    let (mut start, mut follows_unknown) = (0, false);
    for cut in cuts {
        if follows_unknown && !cut.is_known && !as_bytes {
            out.pop();
        }
        for &byte in &text[start..cut.end] {
            let spelled = if byte == b' ' { SPACE.as_bytes() } else { std::slice::from_ref(&byte) };
            match spelled {
                _ if as_bytes && !cut.is_known => {
                    spelled.iter().for_each(|byte| _ = write!(out, "<0x{byte:02X}> "));
                }
                &[byte] => out.push(byte),
                _ => out.extend_from_slice(spelled),
            }
        }
        if cut.is_known || !as_bytes {
            out.push(b' ');
        }
        (start, follows_unknown) = (cut.end, !cut.is_known);
    }
}
