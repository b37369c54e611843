//! Prints a line for each pair.

use tallygram::Result;
use tallygram::align::{Alignments, Link, Links};
use tallygram::store::Output;

use crate::row::{push_count, push_number};

const WRITE_BYTES: usize = 256 << 10;

/// Writes the rows that `push` makes of the items, each ended by a newline.
pub fn write<T>(
    items: impl Iterator<Item = T>,
    output: &mut Output,
    mut push: impl FnMut(T, &mut Vec<u8>),
) -> Result<()> {
    let mut text = Vec::new();
    for item in items {
        push(item, &mut text);
        text.push(b'\n');
        if text.len() >= WRITE_BYTES {
            output.write(&text)?;
            text.clear();
        }
    }
    output.write(&text)
}

pub fn write_links(links: &Links, as_json: bool, output: &mut Output) -> Result<()> {
    write(links.iter(), output, |links, row| {
        if !as_json {
            return Link::push_all(links, row);
        }
        push_cells(links, row);
        row.push(b'}');
    })
}

pub fn write_alignments(aligned: &Alignments, as_json: bool, output: &mut Output) -> Result<()> {
    if !as_json {
        return write_links(&aligned.links, false, output);
    }
    let push_share = |row: &mut Vec<u8>, share: f32| push_number(row, (share * 1e4).round() / 1e4);
    write(aligned.links.iter().zip(&aligned.scores), output, |(links, &score), row| {
        push_cells(links, row);
        row.extend_from_slice(b",\"probabilities\":");
        push_array(links, row, |link, row| push_share(row, link.probability));
        row.extend_from_slice(b",\"score\":");
        push_share(row, score);
        row.push(b'}');
    })
}

/// Opens a JSON object with the links' positions.
fn push_cells(links: &[Link], row: &mut Vec<u8>) {
    row.extend_from_slice(b"{\"links\":");
    push_array(links, row, |link, row| {
        push_array(&[link.source, link.target], row, |&position, row| {
            push_count(row, position.into())
        });
    });
}

fn push_array<T>(items: &[T], row: &mut Vec<u8>, push: impl Fn(&T, &mut Vec<u8>)) {
    row.push(b'[');
    for (index, item) in items.iter().enumerate() {
        row.extend_from_slice(if index > 0 { b"," } else { b"" });
        push(item, row);
    }
    row.push(b']');
}
