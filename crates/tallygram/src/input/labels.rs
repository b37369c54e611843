//! What `docs` must know of records besides their text.

use super::{Block, Format};

/// One for each record of a block.
#[derive(Default)]
pub(super) struct Labels {
    ids: String,
    /// Where the record's id starts, and whether the record is void.
    records: Vec<(usize, bool)>,
}

/// A record, seen as a document.
pub(crate) struct Labelled<'a> {
    /// Its text, unless it only holds a place: a blank line, an empty row, or an invalid one.
    pub(crate) text: Option<&'a str>,
    /// As JSON, for a reader that was made [`with_ids`](super::Reader::with_ids).
    pub(crate) id: Option<&'a str>,
    /// Its own fields as a JSON object, if it has any and they were asked for.
    pub(crate) fields: Option<&'a str>,
}

impl Labels {
    pub(super) fn clear(&mut self) {
        self.ids.clear();
        self.records.clear();
    }

    pub(super) fn push(&mut self, is_void: bool) {
        self.records.push((self.ids.len(), is_void));
    }

    /// Gives the latest record its id, as JSON.
    pub(super) fn name_last(&mut self, id: &str) {
        if id != "null" {
            self.ids.push_str(id);
        }
    }

    pub(super) fn void_last(&mut self) {
        if let Some((_, is_void)) = self.records.last_mut() {
            *is_void = true;
        }
    }
}

impl Block {
    /// Whether it is of a text file, and not of records.
    pub(crate) fn is_text(&self) -> bool {
        self.format == Format::Text
    }

    /// The records, once they are decoded.
    pub(crate) fn labelled(&self) -> impl Iterator<Item = Labelled<'_>> {
        let Labels { ids, records } = &self.decoded.labels;
        let ends = records.iter().skip(1).map(|(start, _)| *start).chain([ids.len()]);
        self.decoded.records().zip(records).zip(ends).map(|((record, &(start, is_void)), end)| {
            let text = record.text.and_then(|text| text.strip_suffix('\n')).unwrap_or_default();
            let is_blank = self.is_text() && text.trim_ascii().is_empty();
            Labelled {
                text: Some(text).filter(|_| !is_void && !is_blank),
                id: Some(&ids[start..end]).filter(|id| !id.is_empty()),
                fields: record.fields,
            }
        })
    }
}
