//! Reads links: a line of `i-j`, `i?j` and `ipj` for each pair, or `sentence i j S|P` for each link.

use super::{AlignProblem, Gold, Link, Links};
use crate::input::{Format, Input, LineReader};
use crate::ragged::Ragged;
use crate::{Error, Result, Runtime};

/// The column of links in a table, as [`Links::listing`] writes it.
const COLUMN: &str = "links";

/// A line of the command's JSON.
#[derive(serde::Deserialize)]
struct JsonRow {
    links: Vec<(u16, u16)>,
}

impl Links {
    /// Every link of a file, sure or possible.
    pub fn read(input: &Input, runtime: &Runtime) -> Result<Self> {
        read(input, runtime).map(|(links, _)| links)
    }

    /// Those of the line with the given index alone, and how many lines there are. There are none
    /// unless the file has a line for each pair.
    pub(super) fn read_one(
        input: &Input,
        pair: usize,
        runtime: &Runtime,
    ) -> Result<(Option<Self>, u64)> {
        let (mut reader, mut links) = (LineReader::new(input, runtime), None);
        while reader.advance()? {
            if reader.lines() == pair as u64 + 1 {
                let line = reader.line().filter(|line| !starts_with_number(line));
                links = line.map(|line| Self::read(&Input::text(format!("{line}\n")), runtime));
            }
        }
        Ok((links.transpose()?, reader.lines()))
    }
}

impl Gold {
    /// Reads `i-j` as a sure link, and `i?j` or `ipj` as a possible one. It also reads the
    /// HLT-NAACL 2003 form, `sentence i j S|P`, whose numbers count from 1. For the other forms,
    /// `first` is as in [`counted_from`](Self::counted_from).
    pub fn read(input: &Input, first: Option<u16>, runtime: &Runtime) -> Result<Self> {
        match (read(input, runtime)?, first) {
            ((_, true), Some(0)) => Err(Error::option("gold-from", "`sentence i j` counts from 1")),
            ((links, true), _) => Self::of(links),
            ((links, false), _) => Self::of(links)?.counted_from(first, runtime),
        }
    }
}

/// The links, and whether each had a line of its own.
fn read(input: &Input, runtime: &Runtime) -> Result<(Links, bool)> {
    let mut options = input.options().clone();
    if input.sources().iter().all(|file| options.format_of(file) == Format::JsonLines) {
        options.format = Some(Format::Text);
    }
    let input = &input.with_options(options);
    let (columns, is_lines) = ([COLUMN.to_owned()], input.is_lines());
    let mut reader = match is_lines {
        true => LineReader::new(input, runtime),
        false => LineReader::of_columns(input, &columns, runtime),
    };
    let mut links = Links { file: Some(input.name().to_owned()), ..Links::default() };
    let (mut row, mut numbered, mut is_numbered, mut is_tsv) =
        (Vec::new(), Vec::new(), None, false);
    while reader.advance()? {
        let line = if is_lines { reader.line() } else { reader.row().map(|row| row.cell(0)) };
        let line = line.unwrap_or_default();
        // A sheet's reader passes over empty rows, and here each is a pair. Row 1 is the header.
        while reader.format() == Format::Workbook && links.len() as u64 + 2 < reader.place().1 {
            links.rows.push([]);
        }
        let first_cell = || line.split('\t').next().unwrap_or_default().trim_matches('"');
        if reader.lines() == 1 && first_cell() == COLUMN {
            is_tsv = true;
            continue;
        }
        let line = if is_tsv { first_cell() } else { line };
        // `fast_align -s` puts a score after the links.
        let line = line.split_once("|||").map_or(line, |(links, _)| links).trim_ascii();
        let refuse =
            |text: &str| reader.error(AlignProblem::NotALink(text.chars().take(40).collect()));
        if !line.is_empty() && *is_numbered.get_or_insert_with(|| starts_with_number(line)) {
            numbered.extend(parse_numbered(line).ok_or_else(|| refuse(line))?);
        } else if line.starts_with(['{', '[']) {
            row.extend(parse_json(line).ok_or_else(|| refuse(line))?);
        } else {
            for text in line.split_ascii_whitespace() {
                row.push(parse_link(text).ok_or_else(|| refuse(text))?);
            }
        }
        links.push(&mut row);
    }
    if let Some(sentence) = numbered.iter().map(|&(sentence, _)| sentence as usize + 1).max() {
        // Each lower number takes memory, so a damaged one must not be believed.
        if sentence > 100_000 + 100 * numbered.len() {
            let links = numbered.len();
            return Err(input.error(AlignProblem::SentenceNumber { sentence, links }));
        }
        links.rows.clear();
        let pairs = Ragged::grouped(sentence, numbered.iter().copied());
        pairs.rows().for_each(|row| links.push(&mut row.to_vec()));
    }
    Ok((links, is_numbered == Some(true)))
}

fn starts_with_number(line: &str) -> bool {
    line.split_ascii_whitespace().next().is_some_and(|first| first.parse::<u64>().is_ok())
}

fn parse_link(text: &str) -> Option<Link> {
    let at = text.bytes().position(|byte| matches!(byte, b'-' | b'?' | b'p' | b'P'))?;
    let cell = (text[..at].parse().ok()?, text[at + 1..].parse().ok()?);
    Some(Link::marked(cell, text.as_bytes()[at] == b'-'))
}

/// A list of links, alone or in its row.
fn parse_json(line: &str) -> Option<impl Iterator<Item = Link>> {
    let cells = match line.starts_with('{') {
        true => serde_json::from_str(line).map(|row: JsonRow| row.links),
        false => serde_json::from_str(line),
    };
    Some(cells.ok()?.into_iter().map(|cell| Link::marked(cell, true)))
}

/// The pair's index and its link, unless the link is to position 0, which stands for no word.
fn parse_numbered(line: &str) -> Option<Option<(u32, Link)>> {
    let mut fields = line.split_ascii_whitespace();
    let sentence = fields.next()?.parse().ok().filter(|&number: &u32| number > 0)?;
    let mut position = || fields.next()?.parse::<u16>().ok();
    let cell = position()?.checked_sub(1).zip(position()?.checked_sub(1));
    let is_sure = match fields.next() {
        None | Some("S" | "s") => true,
        Some("P" | "p") => false,
        // The format lets a confidence stand in the mark's place.
        Some(confidence) => confidence.parse::<f64>().is_ok().then_some(true)?,
    };
    Some(cell.map(|cell| (sentence - 1, Link::marked(cell, is_sure))))
}
