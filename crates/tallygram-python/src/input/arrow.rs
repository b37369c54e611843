//! Reads a column of strings where it lies, through Arrow's C data interface.

use std::ffi::CStr;

use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type};
use arrow_array::ffi_stream::ArrayStreamReader;
use arrow_array::{
    Array, ArrayReader, ArrayRef, BinaryArray, BinaryViewArray, LargeBinaryArray, make_array,
};
use arrow_schema::{ArrowError, DataType};
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::arguments::Object;

/// A column of strings, which stay alive for as long as it does.
pub struct Column(Vec<Chunk>);

impl Column {
    /// The column that an object exports, if it exports one of strings.
    #[allow(unsafe_code)]
    pub fn of(object: &Object) -> PyResult<Option<Self>> {
        // pandas has the method even where it cannot export: without pyarrow, or with mixed types.
        let export = |method: &str| match object.call_method0(method) {
            Err(error) if error.is_instance_of::<PyException>(object.py()) => Ok(None),
            exported => exported.map(Some),
        };
        let arrays: Result<Vec<_>, ArrowError> = if let Some(pair) = export("__arrow_c_array__")? {
            let (schema, array) = pair.extract::<(Object, Object)>()?;
            let schema = contents::<FFI_ArrowSchema>(&schema, c"arrow_schema")?;
            let array = contents(&array, c"arrow_array")?;
            // SAFETY: capsules of these names hold these structs, and the schema is the array's.
            unsafe {
                let Some(kind) = DataType::try_from(&*schema).ok().filter(is_text) else {
                    return Ok(None);
                };
                let array = from_ffi_and_data_type(FFI_ArrowArray::from_raw(array), kind);
                array.map(|array| vec![make_array(array)])
            }
        } else if let Some(capsule) = export("__arrow_c_stream__")? {
            let stream = contents(&capsule, c"arrow_array_stream")?;
            // SAFETY: a capsule of this name holds this struct.
            match unsafe { ArrayStreamReader::from_raw(stream) } {
                Ok(stream) if is_text(stream.field().data_type()) => stream.collect(),
                _ => return Ok(None),
            }
        } else {
            return Ok(None);
        };
        let unreadable =
            |error| PyValueError::new_err(format!("the column cannot be read: {error}"));
        Ok(Some(Self(arrays.map_err(unreadable)?.iter().map(Chunk::of).collect())))
    }

    /// Each row from the given one on, unless it is null.
    pub fn texts_from(&self, mut skip: usize) -> impl Iterator<Item = PyResult<Option<&str>>> {
        let rows = self.0.iter().flat_map(move |chunk| {
            let first = skip;
            skip = skip.saturating_sub(chunk.array.len());
            (first..chunk.array.len()).map(|row| chunk.get(row))
        });
        rows.map(|bytes| {
            let text = bytes.map(simdutf8::basic::from_utf8).transpose();
            text.map_err(|_| PyValueError::new_err("the Arrow column is not valid UTF-8"))
        })
    }
}

fn contents<T>(capsule: &Object, name: &CStr) -> PyResult<*mut T> {
    Ok(capsule.cast::<PyCapsule>()?.pointer_checked(Some(name))?.cast().as_ptr())
}

fn is_text(kind: &DataType) -> bool {
    if let DataType::Dictionary(_, values) = kind { values.is_string() } else { kind.is_string() }
}

struct Chunk {
    array: ArrayRef,
    strings: Strings,
}

/// As bytes, since nothing has checked that they are UTF-8.
enum Strings {
    Small(BinaryArray),
    Large(LargeBinaryArray),
    Views(BinaryViewArray),
    Coded(Vec<usize>, Box<Chunk>),
}

impl Chunk {
    fn of(array: &ArrayRef) -> Self {
        let strings = match array.data_type() {
            DataType::Utf8 => Strings::Small(array.as_string().clone().into()),
            DataType::LargeUtf8 => Strings::Large(array.as_string().clone().into()),
            DataType::Utf8View => Strings::Views(array.as_string_view().clone().to_binary_view()),
            _ => {
                let coded = array.as_any_dictionary();
                let codes =
                    if coded.values().is_empty() { Vec::new() } else { coded.normalized_keys() };
                Strings::Coded(codes, Box::new(Self::of(coded.values())))
            }
        };
        Self { array: array.clone(), strings }
    }

    fn get(&self, row: usize) -> Option<&[u8]> {
        match &self.strings {
            Strings::Small(strings) => strings.is_valid(row).then(|| strings.value(row)),
            Strings::Large(strings) => strings.is_valid(row).then(|| strings.value(row)),
            Strings::Views(strings) => strings.is_valid(row).then(|| strings.value(row)),
            Strings::Coded(codes, values) => {
                values.get(*codes.get(row).filter(|_| self.array.is_valid(row))?)
            }
        }
    }
}
