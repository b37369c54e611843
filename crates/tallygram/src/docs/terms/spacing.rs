//! Rewrites a text so that spaces lie between its words.
//!
//! Runs of ASCII are mapped byte for byte, in loops that the compiler vectorises. Only a word with
//! other characters takes the slow way.

use unicode_normalization::UnicodeNormalization;

use super::characters::{is_ascii_letter, is_blank, is_composed, is_word_character};
use super::punctuation::Punctuation;
use super::{Analyzer, Terms};
use crate::text::Tokenizer;
use crate::text::lowercase::push_lowercase;
use crate::text::words::push_words;

#[derive(Default)]
pub(super) struct Spacer {
    punctuation: Punctuation,
    padded: Vec<u8>,
    composed: String,
    lowered: String,
    words: String,
}

impl Spacer {
    pub(super) fn push(&mut self, analyzer: &Analyzer, mut text: &str, out: &mut Vec<u8>) {
        if analyzer.terms.are_folded() {
            return self.punctuation.push(analyzer, text, out);
        }
        if let Terms::Tokens(tokens) = &analyzer.terms {
            let (tokens, lowercase) = (tokens.clone(), analyzer.lowercase);
            let tokenizer = Tokenizer { tokens, lowercase, normalize: None };
            // A line break is only a gap between words, even for characters.
            let text = text.replace('\n', " ");
            return out.extend(tokenizer.spaced(&text, &mut self.lowered).as_bytes());
        }
        loop {
            let bytes = text.as_bytes();
            let other = encoding_rs::Encoding::ascii_valid_up_to(bytes);
            if other == bytes.len() {
                return self.push_ascii(analyzer, bytes, out);
            }
            let start = bytes[..other].iter().rposition(u8::is_ascii_whitespace).unwrap_or(0);
            let rest = bytes[other..].iter().position(u8::is_ascii_whitespace);
            let end = rest.map_or(bytes.len(), |length| other + length);
            if start > 0 {
                self.push_ascii(analyzer, &bytes[..start], out);
            }
            out.push(b' ');
            self.push_other(analyzer, text[start..end].trim_ascii_start(), out);
            text = &text[end..];
        }
    }

    /// scikit-learn's `char` keeps a blank that stands alone as it is.
    pub(super) fn push_raw(&mut self, analyzer: &Analyzer, text: &str, out: &mut Vec<u8>) {
        let text = if analyzer.lowercase { lowercase(text, &mut self.lowered) } else { text };
        let mut blanks = None;
        for c in text.chars() {
            match blanks {
                Some(start) if is_blank(c) => {
                    out.truncate(start);
                    out.push(b' ');
                }
                _ => {
                    blanks = is_blank(c).then_some(out.len());
                    push_char(c, out);
                }
            }
        }
    }

    fn push_ascii(&mut self, analyzer: &Analyzer, text: &[u8], out: &mut Vec<u8>) {
        let shift = if analyzer.lowercase { b'a' - b'A' } else { 0 };
        let kept = |byte: u8, is_kept: bool| {
            let cased = byte | if byte.wrapping_sub(b'A') < 26 { shift } else { 0 };
            if is_kept { cased } else { b' ' }
        };
        let is_word = |byte| is_ascii_letter(byte) | is_digit(byte) | (byte == b'_');
        match analyzer.terms {
            Terms::Runs(_) => out.extend(text.iter().map(|&byte| kept(byte, is_word(byte)))),
            Terms::Words => {
                self.padded.clear();
                [b" ", text, b" "].iter().for_each(|part| self.padded.extend_from_slice(part));
                let neighbours = self.padded.iter().zip(&self.padded[2..]);
                out.extend(text.iter().zip(neighbours).map(|(&byte, (&before, &after))| {
                    let joins_any = (byte == b'.') | (byte == b'\'');
                    let joins_letters = joins_any | (byte == b':');
                    let joins_digits = joins_any | (byte == b',') | (byte == b';');
                    let is_inside =
                        (joins_letters & is_ascii_letter(before) & is_ascii_letter(after))
                            | (joins_digits & is_digit(before) & is_digit(after));
                    kept(byte, is_word(byte) | is_inside)
                }));
            }
            _ => out.extend(text.iter().map(|&byte| {
                kept(byte, (byte.wrapping_sub(b'\t') > 4) & (byte.wrapping_sub(0x1c) > 4))
            })),
        }
    }

    /// For text without ASCII white space.
    fn push_other(&mut self, analyzer: &Analyzer, text: &str, out: &mut Vec<u8>) {
        let text = if analyzer.composes && !text.chars().all(is_composed) {
            self.composed.clear();
            self.composed.extend(text.nfc());
            &self.composed
        } else {
            text
        };
        let text = if analyzer.lowercase { lowercase(text, &mut self.lowered) } else { text };
        let push = |word: &str| {
            out.extend_from_slice(word.as_bytes());
            out.push(b' ');
        };
        match analyzer.terms {
            Terms::Runs(shortest) => text
                .split(|c| !is_word_character(c))
                .filter(|run| run.chars().take(shortest).count() == shortest)
                .for_each(push),
            Terms::Words => {
                self.words.clear();
                push_words(text, &mut self.words);
                out.extend_from_slice(self.words.as_bytes());
            }
            _ => text.split(is_blank).for_each(push),
        }
    }
}

fn lowercase<'a>(text: &str, buffer: &'a mut String) -> &'a str {
    buffer.clear();
    push_lowercase(text, buffer);
    buffer
}

#[inline(always)]
fn is_digit(byte: u8) -> bool {
    byte.wrapping_sub(b'0') < 10
}

#[inline(always)]
fn push_char(c: char, out: &mut Vec<u8>) {
    if c.is_ascii() {
        out.push(c as u8);
    } else {
        out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
    }
}
