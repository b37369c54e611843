//! Rows in columns for people: text lines up on the left, and numbers on the right.

use unicode_width::UnicodeWidthStr;

use crate::Result;
use crate::records::Cell;

/// A label longer than this pushes its own row out of line, rather than widening every row.
const MAX_WIDTH: usize = 60;
const GAP: usize = 2;
const WRITE_BYTES: usize = 256 << 10;

/// Some of a column's cells as they are shown. A run of equal numbers, as ranked counts have, is
/// kept once.
#[derive(Default)]
pub(super) struct ShownCells {
    text: Vec<u8>,
    runs: Vec<Run>,
    latest_number: Option<Cell<'static>>,
    starts_with_text: Option<bool>,
    width: usize,
}

struct Run {
    bytes: usize,
    cells: u16,
    width: u8,
}

impl ShownCells {
    pub(super) fn heading(heading: &str) -> Self {
        let mut column = Self::default();
        column.push(Cell::Text(heading));
        Self { starts_with_text: None, ..column }
    }

    pub(super) fn push(&mut self, cell: Cell) {
        let number = match cell {
            Cell::Amount(x) => Some(Cell::Amount(x)),
            Cell::Number(x) => Some(Cell::Number(x)),
            _ => None,
        };
        let latest = std::mem::replace(&mut self.latest_number, number);
        match self.runs.last_mut() {
            Some(run) if number.is_some() && number == latest && run.cells < u16::MAX => {
                run.cells += 1;
            }
            _ => {
                self.starts_with_text.get_or_insert(matches!(cell, Cell::Text(_) | Cell::Json(_)));
                let start = self.text.len();
                cell.push_shown(&mut self.text);
                let width = width_of(&self.text[start..]).min(MAX_WIDTH);
                self.width = self.width.max(width);
                self.runs.push(Run {
                    bytes: self.text.len() - start,
                    cells: 1,
                    width: width as u8,
                });
            }
        }
    }

    /// Each with its width.
    pub(super) fn cells(&self) -> impl Iterator<Item = (&[u8], usize)> {
        let mut rest = &*self.text;
        self.runs.iter().flat_map(move |run| {
            let cell = rest.split_off(..run.bytes).unwrap_or_default();
            std::iter::repeat_n((cell, run.width.into()), run.cells.into())
        })
    }
}

/// Gives `write` the lines of some batches, each of which has the same columns.
pub(super) fn write_lines(
    batches: &[Vec<ShownCells>],
    mut write: impl FnMut(&mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    let layout = Vec::from_iter((0..batches[0].len()).map(|at| {
        let parts = || batches.iter().map(|batch| &batch[at]);
        let is_text = parts().find_map(|part| part.starts_with_text).unwrap_or(true);
        (parts().map(|part| part.width).max().unwrap_or(0), is_text)
    }));
    let mut text = Vec::new();
    for batch in batches {
        let mut columns = Vec::from_iter(batch.iter().map(ShownCells::cells));
        for _ in 0..batch.first().map_or(0, |first| first.cells().count()) {
            for (cells, &(widest, is_text)) in columns.iter_mut().zip(&layout) {
                let (cell, width) = cells.next().unwrap_or_default();
                let (before, after) =
                    if is_text { (0, widest - width) } else { (widest - width, 0) };
                text.resize(text.len() + before, b' ');
                text.extend_from_slice(cell);
                text.resize(text.len() + after + GAP, b' ');
            }
            while text.pop_if(|byte| *byte == b' ').is_some() {}
            text.push(b'\n');
            if text.len() >= WRITE_BYTES {
                write(&mut text)?;
                text.clear();
            }
        }
    }
    write(&mut text)
}

/// The width of a column of at least `least`, with the gap before it unless it is the first.
pub(super) fn fixed_width(at: usize, heading: &str, least: usize) -> usize {
    Cell::Text(heading).to_string().width().max(least) + if at == 0 { 0 } else { GAP }
}

#[inline]
pub(super) fn width_of(shown: &[u8]) -> usize {
    if shown.is_ascii() { shown.len() } else { String::from_utf8_lossy(shown).width() }
}
