//! Turns other encodings into UTF-8, and keeps their faults for the line's reader to find.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Decoder, DecoderResult};

const BUFFER_BYTES: usize = 64 << 10;

/// Takes the place of bytes that are not valid. The usual U+FFFD could not be told from a real one.
const NOT_UTF8: u8 = 0xff;

pub(super) struct Transcoder<R> {
    stored: BufReader<R>,
    /// There is none after the end.
    decoder: Option<Decoder>,
    decoded: Cursor<Vec<u8>>,
}

impl<R: Read> Transcoder<R> {
    pub(super) fn new(stored: R, encoding: &'static encoding_rs::Encoding) -> Self {
        Self {
            stored: BufReader::with_capacity(BUFFER_BYTES, stored),
            decoder: Some(encoding.new_decoder_without_bom_handling()),
            decoded: Cursor::default(),
        }
    }
}

impl<R: Read> Read for Transcoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoded.fill_buf()?.is_empty()
            && let Some(decoder) = &mut self.decoder
        {
            let (stored, out) = (self.stored.fill_buf()?, self.decoded.get_mut());
            let (is_last, mut taken, mut filled) = (stored.is_empty(), 0, 0);
            loop {
                // A byte gives at most three, and a few may be left from the read before.
                out.resize(out.len().max(filled + 3 * (stored.len() - taken) + 16), 0);
                let room = out.len() - 1;
                let (result, read, written) = decoder.decode_to_utf8_without_replacement(
                    &stored[taken..],
                    &mut out[filled..room],
                    is_last,
                );
                (taken, filled) = (taken + read, filled + written);
                match result {
                    DecoderResult::InputEmpty => break,
                    DecoderResult::OutputFull => {}
                    DecoderResult::Malformed(..) => {
                        out[filled] = NOT_UTF8;
                        filled += 1;
                    }
                }
            }
            out.truncate(filled);
            self.decoded.set_position(0);
            self.stored.consume(taken);
            self.decoder.take_if(|_| is_last);
        }
        self.decoded.read(buffer)
    }
}
