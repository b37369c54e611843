//! Finds a table's header and its separator.
//!
//! The header is the first row that is not a title, which fills one cell, or headings over groups
//! of columns, which leave gaps above the wanted names. The separator is the one under which the
//! header comes first and has those names. Where no names are wanted, or none are found, it is the
//! one that splits the most rows.

use std::cmp::Reverse;

use super::super::Request;
use super::super::request::column_named;

/// How many rows are looked at.
pub(super) const SAMPLE_ROWS: usize = 50;

/// The first rows of a table that are not blank, as one separator cuts them.
pub(super) type Sample = Vec<Vec<String>>;

/// The index of the header, or of the first row if there is none.
pub(super) fn find_header(rows: &Sample, request: &Request) -> usize {
    let is_wanted = |row: usize| rows.get(row).is_some_and(|row| has_wanted(row, request));
    let first_of_several = rows.iter().position(|row| filled(row) > 1);
    let Some(first) = first_of_several.filter(|_| request.options.header && !is_wanted(0)) else {
        return 0;
    };
    // pandas leaves its index without a name, so one name over the last column is no title.
    match rows[..first].iter().position(|row| width(row) >= width(&rows[first])) {
        Some(header) => header,
        None if !is_wanted(first) && is_wanted(first + 1) => {
            first + usize::from(heads_groups(&rows[first], &rows[first + 1]))
        }
        None => first,
    }
}

/// The index of the right one among the ways to cut a table, the likeliest of which comes first.
pub(super) fn find_separator(ways: &[(u8, &Sample)], request: &Request) -> usize {
    let header_with_names = |(way, &(_, rows)): (usize, &(u8, &Sample))| {
        let header = find_header(rows, request);
        has_wanted(rows.get(header)?, request).then_some((header, way))
    };
    let fit = |&way: &usize| {
        let (separator, rows) = ways[way];
        let split = rows.iter().filter(|row| row.len() > 1).count();
        // With no names to go by, what is only in some rows, or is not a TSV's tab, is text.
        let is_text = !request.options.header && (split < rows.len() || ways[0].0 == b'\t');
        let stray_quotes = rows.iter().flatten().filter(|cell| cell.contains('"')).count();
        // A tie goes to the one that is rarest within cells.
        let rarity = b",;\t".iter().position(|&other| other == separator);
        (split > 0 && (way == 0 || !is_text)).then_some((split, Reverse(stray_quotes), rarity))
    };
    match ways.iter().enumerate().filter_map(header_with_names).min() {
        Some((_, way)) => way,
        None => (0..ways.len()).rev().max_by_key(fit).unwrap_or(0),
    }
}

fn has_wanted(row: &[String], request: &Request) -> bool {
    let is_there = |wanted: &String| column_named(wanted, row).is_some();
    request.options.header && !request.wanted().is_empty() && request.wanted().iter().all(is_there)
}

/// Whether a row holds headings over groups of `names`. If not, it is the header and they are data.
fn heads_groups(row: &[String], names: &[String]) -> bool {
    let mut columns = row.iter().zip(names).skip_while(|(heading, _)| !is_filled(heading));
    columns.any(|(heading, name)| !is_filled(heading) && is_filled(name))
        && filled(row) < filled(names)
        && row.len() == names.len()
        && !names.iter().any(|name| name.trim().parse::<f64>().is_ok())
}

/// How many cells there are, up to the last that is filled.
fn width(row: &[String]) -> usize {
    row.iter().rposition(|cell| is_filled(cell)).map_or(0, |last| last + 1)
}

pub(super) fn filled(row: &[String]) -> usize {
    row.iter().filter(|cell| is_filled(cell)).count()
}

fn is_filled(cell: &str) -> bool {
    !cell.trim().is_empty()
}
