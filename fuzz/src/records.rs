//! CSV, TSV, JSON and TMX as records and as tables of counts, and fast_align's table.

use tallygram::Result;
use tallygram::docs::Documents;
use tallygram::input::{Input, InputOptions};
use tallygram::internal::docs::Columns;
use tallygram::records::{Cell, Destination, Field, Kind, OutputOptions};
use tallygram::stats::{CountTable, Counts};

use crate::{align, input, options_and_file, path, runtime};

pub fn tables(bytes: &[u8]) -> Result<()> {
    let ((choices, bytes), runtime) = (options_and_file(bytes), runtime());
    // The last bit makes TMX of what would be text, and takes the header from the others.
    let is_other = choices >= 128;
    let names = ["in.csv", "in.tsv", "in.jsonl", if is_other { "in.tmx" } else { "in.txt" }];
    let (name, header) = (names[usize::from(choices & 3)], !is_other || choices & 3 == 3);
    let field = if header { "text" } else { "2" }.to_owned();
    let (skip_invalid, quoting) = (choices & 4 != 0, choices & 8 == 0);
    let options = InputOptions { skip_invalid, quoting, header, field, ..Default::default() };
    let table = input(name, bytes, options)?;
    match choices >> 4 & 7 {
        0 => {
            let (_, records) = Documents::files(&table).with_fields().load(&runtime)?;
            let columns = Columns::of(&records, &runtime)?;
            for row in 0..records.len() {
                records.id(row).text();
                columns.cells(Some(row)).for_each(drop);
            }
            Ok(())
        }
        1 => copy(&table, "out.csv"),
        2 => copy(&table, "out.jsonl"),
        3 => copy(&table, "out.txt"),
        4 => {
            let counts = Counts::read(&table, &[], false, &runtime)?;
            counts.ranking();
            counts.distribution().map(drop)
        }
        5 | 6 => {
            let named = ["text", "id", "count"].map(String::from);
            let columns = if choices & 16 == 0 { &named[..] } else { &[] };
            let counts = CountTable::read(&table, columns, false, &runtime)?;
            counts.to_dense();
            counts.row_marginal().and(counts.as_rows()).map(drop)
        }
        _ => align::table(&table, quoting),
    }
}

fn copy(table: &Input, name: &str) -> Result<()> {
    let destination = Destination::create(table, &[path(name)], &[], OutputOptions::default())?;
    let fields = [Field::new("count", Kind::Count)];
    destination.copy_with(&fields, |row, put| put(0, &[Cell::Count(row)]), &runtime()).map(drop)
}
