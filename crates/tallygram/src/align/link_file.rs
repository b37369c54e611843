//! Reads links: a line of `i-j`, `i?j` and `ipj` for each pair, or `sentence i j S|P` for each link.

use super::{AlignProblem, Gold, Link, Links};
use crate::input::{Input, LineReader};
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
        let mut links = Self { file: Some(input.name().to_owned()), ..Self::default() };
        read(input, runtime, |all, _| links.push(all)).map(|_| links)
    }

    /// Those of the line with the given index alone, and how many lines there are. There are none
    /// unless the file has a line for each pair.
    pub(super) fn read_one(
        input: &Input,
        pair: usize,
        runtime: &Runtime,
    ) -> Result<(Option<Self>, u64)> {
        let (mut reader, mut links) = (LineReader::new(input, runtime)?, None);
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
        let (mut sure, mut possible) = (Links::default(), Links::default());
        let is_numbered = read(input, runtime, |all, certain| {
            possible.push(all);
            sure.push(certain);
        })?;
        if is_numbered && first == Some(0) {
            return Err(Error::option(
                "gold-from",
                "links of the form `sentence i j` count from 1",
            ));
        }
        let gold = Self::new(sure, &possible, input.name())?;
        if is_numbered { Ok(gold) } else { gold.counted_from(first, runtime) }
    }
}

/// Hands over each pair's links, and those of them that are sure. Says whether each link had a
/// line of its own.
fn read(
    input: &Input,
    runtime: &Runtime,
    mut take: impl FnMut(&mut Vec<Link>, &mut Vec<Link>),
) -> Result<bool> {
    let mut take_marked = {
        let (mut all, mut sure) = (Vec::new(), Vec::new());
        move |marked: &[(Link, bool)]| {
            sure.clear();
            sure.extend(marked.iter().filter(|(_, is_sure)| *is_sure).map(|(link, _)| *link));
            all.extend(marked.iter().map(|(link, _)| *link));
            take(&mut all, &mut sure);
        }
    };
    let (columns, is_lines) = ([COLUMN.to_owned()], input.is_lines());
    let mut reader = match is_lines {
        true => LineReader::new(input, runtime)?,
        false => LineReader::of_columns(input, &columns, runtime),
    };
    let mut is_tsv = false;
    let (mut marked, mut numbered, mut is_numbered, mut blank) = (Vec::new(), Vec::new(), None, 0);
    while reader.advance()? {
        let line = if is_lines { reader.line() } else { reader.row().map(|row| row.cell(0)) };
        let line = line.unwrap_or_default();
        let first_cell = || line.split('\t').next().unwrap_or_default().trim_matches('"');
        if reader.lines() == 1 && first_cell() == COLUMN {
            is_tsv = true;
            continue;
        }
        let line = if is_tsv { first_cell() } else { line };
        // `fast_align -s` puts a score after the links.
        let line = line.split_once("|||").map_or(line, |(links, _)| links);
        let refuse =
            |text: &str| reader.error(AlignProblem::NotALink(text.chars().take(40).collect()));
        let Some(first) = line.split_ascii_whitespace().next() else {
            blank += 1;
            continue;
        };
        if *is_numbered.get_or_insert_with(|| starts_with_number(line)) {
            numbered.extend(parse_numbered(line).ok_or_else(|| refuse(line))?);
            continue;
        }
        (0..std::mem::take(&mut blank)).for_each(|_| take_marked(&[]));
        marked.clear();
        if first.starts_with(['{', '[']) {
            let cells = match first.starts_with('{') {
                true => serde_json::from_str(line).map(|row: JsonRow| row.links),
                false => serde_json::from_str(line),
            };
            let cells = cells.map_err(|_| refuse(line))?.into_iter();
            marked.extend(cells.map(|(source, target)| (Link::new(source, target), true)));
        } else {
            for text in line.split_ascii_whitespace() {
                marked.push(parse_link(text).ok_or_else(|| refuse(text))?);
            }
        }
        take_marked(&marked);
    }
    match numbered.iter().map(|&(sentence, _)| sentence as usize + 1).max() {
        // Each lower number takes memory, so a damaged one must not be believed.
        Some(sentence) if sentence > 100_000 + 100 * numbered.len() => {
            return Err(
                input.error(AlignProblem::SentenceNumber { sentence, links: numbered.len() })
            );
        }
        Some(pairs) => {
            Ragged::grouped(pairs, numbered.iter().copied()).rows().for_each(take_marked)
        }
        None => (0..blank).for_each(|_| take_marked(&[])),
    }
    Ok(is_numbered == Some(true))
}

fn starts_with_number(line: &str) -> bool {
    line.split_ascii_whitespace().next().is_some_and(|first| first.parse::<u64>().is_ok())
}

fn parse_link(text: &str) -> Option<(Link, bool)> {
    let at = text.bytes().position(|byte| matches!(byte, b'-' | b'?' | b'p' | b'P'))?;
    let link = Link::new(text[..at].parse().ok()?, text[at + 1..].parse().ok()?);
    Some((link, text.as_bytes()[at] == b'-'))
}

/// The pair's index and its link, unless the link is to position 0, which stands for no word.
fn parse_numbered(line: &str) -> Option<Option<(u32, (Link, bool))>> {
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
    Some(cell.map(|(source, target)| (sentence - 1, (Link::new(source, target), is_sure))))
}
