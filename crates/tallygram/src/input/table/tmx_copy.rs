//! Copies a translation memory with only some of its units, each of which stays whole.

use std::io::BufReader;

use quick_xml::events::{BytesDecl, BytesText, Event};

use super::tmx::{attribute, declared_encoding};
use crate::input::{BLOCK_BYTES, Input, InputProblem};
use crate::{Result, Runtime};

/// Writes the input's one file as UTF-8. `choose` gets each unit's number, and if it is kept gives
/// the properties to add to it, which are among `added`. The file must have been read before, which
/// checks it.
pub(crate) fn copy_units(
    input: &Input,
    mut write: impl FnMut(&[u8]) -> Result<()>,
    added: &[String],
    choose: impl Fn(u64) -> Option<Vec<(String, String)>>,
    runtime: &Runtime,
) -> Result<()> {
    let source = &input.sources[0];
    let mut stream = source.open(runtime)?.decompressed(input.options.compression_of(source))?;
    let encoding = declared_encoding(&stream.peek(512)?).unwrap_or(input.options.encoding);
    let mut reader =
        quick_xml::Reader::from_reader(BufReader::new(stream.decoded(encoding)?.bytes));
    let config = reader.config_mut();
    (config.expand_empty_elements, config.allow_dangling_amp) = (true, true);
    let (mut writer, mut buffer, mut units) = (quick_xml::Writer::new(Vec::new()), Vec::new(), 0..);
    let mut clash = None;
    let mut copy_next = |writer: &mut quick_xml::Writer<Vec<u8>>| -> quick_xml::Result<bool> {
        buffer.clear();
        match reader.read_event_into(&mut buffer)? {
            Event::Eof => return Ok(false),
            Event::Decl(_) => {
                writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?
            }
            Event::Start(tag) if tag.local_name().as_ref() == "tu" => {
                let Some(properties) = units.next().and_then(&choose) else {
                    let text = writer.get_mut();
                    text.truncate(text.trim_ascii_end().len());
                    return reader.read_to_end_into(tag.name(), &mut Vec::new()).map(|_| true);
                };
                writer.write_event(Event::Start(tag))?;
                for (name, value) in properties {
                    let property = writer.create_element("prop").with_attribute(("type", &*name));
                    property.write_text_content(BytesText::new(&value))?;
                }
            }
            Event::Start(tag) if tag.local_name().as_ref() == "prop" => {
                clash = attribute(&tag, "type")?.filter(|name| added.contains(name));
                writer.write_event(Event::Start(tag))?;
                return Ok(clash.is_none());
            }
            event => writer.write_event(event)?,
        }
        Ok(true)
    };
    let unreadable = |error: quick_xml::Error| {
        input.error(InputProblem::UnreadableAs { format: "TMX", cause: error.to_string() })
    };
    while copy_next(&mut writer).map_err(unreadable)? {
        if writer.get_ref().len() >= BLOCK_BYTES {
            runtime.check_interrupted()?;
            write(&std::mem::take(writer.get_mut()))?;
        }
    }
    if let Some(name) = clash {
        return Err(input.error(InputProblem::FieldClash(name)));
    }
    write(writer.get_ref())
}
