//! Some rows of one Parquet column, exactly as the file stores them.

use parquet::basic::Type;
use parquet::column::reader::ColumnReader;
use parquet::column::writer::ColumnWriter;
use parquet::data_type::{ByteArray, FixedLenByteArray, Int96};
use parquet::errors::{ParquetError, Result};
use parquet::schema::types::ColumnDescriptor;

/// Physical values, and the levels that say where they lie among nulls and lists. No logical type
/// is interpreted, so none can be changed.
pub(crate) struct Cells {
    values: Values,
    /// For each entry, how much of its path is there. It has a value if all is.
    definitions: Vec<i16>,
    full_definition: i16,
    /// For each entry of a repeated column, 0 if it opens a row.
    repetitions: Vec<i16>,
}

macro_rules! physical_types {
    ($($name:ident($value:ty) = $physical:ident, $reader:ident, $writer:ident;)*) => {
        pub(crate) enum Values {
            $($name(Vec<$value>),)*
        }

        impl Values {
            fn of(physical: Type) -> Self {
                match physical {
                    $(Type::$physical => Self::$name(Vec::new()),)*
                }
            }

            fn at(&self, places: &[usize]) -> Self {
                match self {
                    $(Self::$name(all) => {
                        Self::$name(places.iter().map(|&at| Clone::clone(&all[at])).collect())
                    })*
                }
            }
        }

        impl Cells {
            /// Appends the next rows of the column, which must have so many.
            pub(super) fn read(&mut self, reader: &mut ColumnReader, rows: usize) -> Result<()> {
                let (defined, repeated) = (Some(&mut self.definitions), Some(&mut self.repetitions));
                let (found, ..) = match (reader, &mut self.values) {
                    $((ColumnReader::$reader(reader), Values::$name(values)) => {
                        reader.read_records(rows, defined, repeated, values)?
                    })*
                    _ => unreachable!("cells are made for their column"),
                };
                if found == rows { Ok(()) } else { Err(ParquetError::EOF("a column is short".into())) }
            }

            pub(crate) fn write(&self, writer: &mut ColumnWriter) -> Result<()> {
                let defined = Some(&*self.definitions).filter(|levels| !levels.is_empty());
                let repeated = Some(&*self.repetitions).filter(|levels| !levels.is_empty());
                match (writer, &self.values) {
                    $((ColumnWriter::$writer(writer), Values::$name(values)) => {
                        writer.write_batch(values, defined, repeated).map(drop)
                    })*
                    _ => unreachable!("a file is written with the schema of its cells"),
                }
            }
        }
    };
}

physical_types! {
    Bool(bool) = BOOLEAN, BoolColumnReader, BoolColumnWriter;
    Int32(i32) = INT32, Int32ColumnReader, Int32ColumnWriter;
    Int64(i64) = INT64, Int64ColumnReader, Int64ColumnWriter;
    Int96(Int96) = INT96, Int96ColumnReader, Int96ColumnWriter;
    Float(f32) = FLOAT, FloatColumnReader, FloatColumnWriter;
    Double(f64) = DOUBLE, DoubleColumnReader, DoubleColumnWriter;
    Bytes(ByteArray) = BYTE_ARRAY, ByteArrayColumnReader, ByteArrayColumnWriter;
    Fixed(FixedLenByteArray) = FIXED_LEN_BYTE_ARRAY, FixedLenByteArrayColumnReader,
        FixedLenByteArrayColumnWriter;
}

impl Cells {
    pub(super) fn of(column: &ColumnDescriptor) -> Self {
        Self::new(Values::of(column.physical_type()), column.max_def_level())
    }

    /// For a flat column that may hold nulls, of the type of `values`, which must be empty.
    pub(crate) fn optional(values: Values) -> Self {
        Self::new(values, 1)
    }

    fn new(values: Values, full_definition: i16) -> Self {
        Self { values, definitions: Vec::new(), full_definition, repetitions: Vec::new() }
    }

    /// Appends a row to an optional column. `push` appends its value, and says if there was one.
    pub(crate) fn push_row(&mut self, push: impl FnOnce(&mut Values) -> bool) {
        self.definitions.push(push(&mut self.values).into());
    }

    /// The values, if they are strings of bytes.
    pub(super) fn byte_strings(&self) -> Option<&[ByteArray]> {
        if let Values::Bytes(values) = &self.values { Some(values) } else { None }
    }

    pub(super) fn has_value(&self, entry: usize) -> bool {
        self.definitions.get(entry).is_none_or(|&level| level == self.full_definition)
    }

    /// The rows with the given indices, which ascend.
    pub(crate) fn chosen(&self, rows: &[usize]) -> Self {
        if self.definitions.is_empty() {
            return Self::new(self.values.at(rows), self.full_definition);
        }
        let (mut definitions, mut repetitions, mut places) = (Vec::new(), Vec::new(), Vec::new());
        let (mut wanted, mut is_wanted) = (rows.iter().peekable(), false);
        let (mut row, mut value) = (0, 0);
        for (entry, &definition) in self.definitions.iter().enumerate() {
            let repetition = self.repetitions.get(entry);
            if repetition.is_none_or(|&level| level == 0) {
                is_wanted = wanted.next_if_eq(&&row).is_some();
                row += 1;
            }
            if is_wanted {
                definitions.push(definition);
                repetitions.extend(repetition);
                places.extend(self.has_value(entry).then_some(value));
            }
            value += usize::from(self.has_value(entry));
        }
        Self { values: self.values.at(&places), definitions, repetitions, ..*self }
    }
}
