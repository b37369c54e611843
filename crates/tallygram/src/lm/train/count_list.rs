//! Counts that are not in SRILM's lines: tables, and lists of word frequencies.

use crate::input::{Format, Input, InputOptions, Reader};
use crate::{Result, Runtime};

/// Counts in any form as SRILM's lines. Those are read where they lie, and a table into memory.
pub(super) fn as_lines(counts: &Input, order: usize, runtime: &Runtime) -> Result<Input> {
    let read_as = |input: &Input, format, quoting| {
        input.with_options(InputOptions {
            format: Some(format),
            quoting,
            ..input.options().clone()
        })
    };
    let named = counts.sources().first().map(|source| counts.options().format_of(source));
    let named = named.unwrap_or_default();
    if named == Format::Text && order > 1 {
        return Ok(read_as(counts, Format::Text, false));
    }
    let mut table = counts.replayable(runtime)?;
    if matches!(named, Format::Text | Format::Csv | Format::Tsv) {
        let lines = read_as(&table, Format::Text, false);
        let mut reader = Reader::new(&lines, runtime, "Reading");
        let start = reader.peek()?.map_or("", |block| block.text());
        if are_lines(start, named) {
            return Ok(lines.clone());
        } else if named == Format::Text
            && start.lines().all(|line| line.split_whitespace().count() == 1)
        {
            table = read_as(&table, Format::Csv, table.options().quoting);
        } else if named == Format::Text {
            table = read_as(&with_tabs(reader)?, Format::Tsv, false);
        }
    }
    table_as_lines(&table, counts, runtime)
}

#[cfg(not(feature = "stats"))]
fn table_as_lines(_: &Input, counts: &Input, _: &Runtime) -> Result<Input> {
    Err(counts.error(crate::input::InputProblem::NeedsFeature("stats")))
}

/// `counts` is the input that errors name.
#[cfg(feature = "stats")]
fn table_as_lines(table: &Input, counts: &Input, runtime: &Runtime) -> Result<Input> {
    use std::fmt::Write;

    use crate::lm::ModelProblem;
    use crate::stats::Counts;

    // Unless its columns are named, a table from `lm count` is read as its words alone.
    let columns = table.column_names().filter(|names| names == &["ngram", "count"]);
    let read = Counts::read(table, &columns.unwrap_or_default(), false, runtime)?;
    let mut lines = String::new();
    for (label, count) in read.labels().iter().zip(read.values()) {
        if count.fract() != 0.0 {
            return Err(counts.error(ModelProblem::NotAnNgramCount));
        }
        _ = writeln!(lines, "{label}\t{count}");
    }
    Ok(Input::text(lines))
}

/// Whether each line of a text is words and then their count, and it is no table of more columns.
fn are_lines(text: &str, named: Format) -> bool {
    let tabs = if named == Format::Text { 0..=1 } else { 1..=1 };
    text.lines().map(str::trim).filter(|line| !line.is_empty()).all(|line| {
        line.rsplit_once([' ', '\t']).is_some_and(|(_, count)| is_count(count))
            && tabs.contains(&line.matches('\t').count())
    })
}

/// A list as a table with tabs. Its columns may have spaces between them, and its counts may come
/// first, as those of `uniq -c` do.
fn with_tabs(mut list: Reader) -> Result<Input> {
    let mut text = String::new();
    while let Some(block) = list.next()? {
        text += block.text();
    }
    let lines = || text.lines().map(str::trim_ascii).filter(|line| !line.is_empty());
    let gap = if text.contains('\t') { '\t' } else { ' ' };
    let starts_with_count = |line: &str| line.split(gap).next().is_some_and(is_count);
    let is_reversed = lines().all(|line| starts_with_count(line) && line.split(gap).count() == 2);
    let heading = if is_reversed { "count\tword\n" } else { "" };
    let rows = lines()
        .map(|line| Vec::from_iter(line.split(gap).filter(|it| !it.is_empty())).join("\t") + "\n");
    Ok(Input::text(rows.fold(heading.to_owned(), |table, row| table + &row)))
}

fn is_count(field: &str) -> bool {
    field.parse::<u64>().is_ok()
}
