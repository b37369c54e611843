//! Turns other encodings into UTF-8, and keeps their faults for the line's reader to find.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Decoder, DecoderResult};

use super::{Encoding, InputProblem};

const BUFFER_BYTES: usize = 64 << 10;

/// Takes the place of bytes that are not valid. Ready-made readers put U+FFFD there, which could
/// not be told from a real one.
const NOT_UTF8: u8 = 0xff;

/// The name of the encoding that has this WHATWG label.
pub(super) fn name_of(label: &str) -> Option<&'static str> {
    Some(encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())?.name())
}

pub(super) fn transcoded(
    stored: Box<dyn Read + Send>,
    encoding: Encoding,
) -> Result<Box<dyn Read + Send>, InputProblem> {
    let encoding = encoding_rs::Encoding::for_label(encoding.0.as_bytes());
    Ok(Box::new(Transcoder {
        stored: BufReader::with_capacity(BUFFER_BYTES, stored),
        decoder: Some(encoding.expect("a name is a label").new_decoder_without_bom_handling()),
        decoded: Cursor::default(),
    }))
}

struct Transcoder<R> {
    stored: BufReader<R>,
    /// There is none after the end.
    decoder: Option<Decoder>,
    decoded: Cursor<Vec<u8>>,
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
