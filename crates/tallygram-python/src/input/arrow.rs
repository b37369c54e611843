//! Reads a column of strings where it lies, through Arrow's C data interface.
//!
//! The interface is three structs that its specification asks consumers to declare for themselves.
//! It gives no sizes for most buffers, so every consumer must trust the library that made them.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::{ptr, slice};

use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::arguments::Object;

type Release<T> = Option<unsafe extern "C" fn(*mut T)>;

#[repr(C)]
struct Schema {
    format: *const c_char,
    name: *const c_char,
    metadata: *const c_char,
    flags: i64,
    n_children: i64,
    children: *mut *mut Schema,
    dictionary: *mut Schema,
    release: Release<Self>,
    private_data: *mut c_void,
}

#[repr(C)]
struct Array {
    length: i64,
    null_count: i64,
    offset: i64,
    n_buffers: i64,
    n_children: i64,
    buffers: *const *const u8,
    children: *mut *mut Array,
    dictionary: *mut Array,
    release: Release<Self>,
    private_data: *mut c_void,
}

#[repr(C)]
struct Stream {
    get_schema: Option<unsafe extern "C" fn(*mut Self, *mut Schema) -> c_int>,
    get_next: Option<unsafe extern "C" fn(*mut Self, *mut Array) -> c_int>,
    get_last_error: Option<unsafe extern "C" fn(*mut Self) -> *const c_char>,
    release: Release<Self>,
    private_data: *mut c_void,
}

macro_rules! owned {
    ($($name:ident in $capsule:literal),*) => {$(
        impl $name {
            fn released() -> Self {
                // SAFETY: each field is a number, a raw pointer or an optional function.
                unsafe { std::mem::zeroed() }
            }

            /// Moves it out of its capsule, leaving a released one, as the interface prescribes.
            fn take(capsule: &Object) -> PyResult<Self> {
                let inner = capsule.cast::<PyCapsule>()?.pointer_checked(Some($capsule))?;
                // SAFETY: a capsule of this name holds this struct.
                let taken = unsafe { ptr::replace(inner.cast().as_ptr(), Self::released()) };
                if taken.release.is_some() { Ok(taken) } else { Err(unreadable()) }
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                if let Some(release) = self.release {
                    // SAFETY: we own it, and it has not been released.
                    unsafe { release(self) }
                }
            }
        }
    )*};
}
owned!(Schema in c"arrow_schema", Array in c"arrow_array", Stream in c"arrow_array_stream");

// SAFETY: an exported array is immutable, and any thread may release it.
unsafe impl Send for Array {}
// SAFETY: as above.
unsafe impl Sync for Array {}

#[derive(Clone, Copy)]
enum Layout {
    Offsets32,
    Offsets64,
    Views,
}

impl Schema {
    fn layout(&self) -> Option<Layout> {
        // SAFETY: a schema that has not been released has a format, which is a C string.
        match self.release.map(|_| unsafe { CStr::from_ptr(self.format) })?.to_bytes() {
            b"u" => Some(Layout::Offsets32),
            b"U" => Some(Layout::Offsets64),
            b"vu" => Some(Layout::Views),
            _ => None,
        }
    }
}

impl Stream {
    fn schema(&mut self) -> PyResult<Schema> {
        let (mut schema, get) = (Schema::released(), self.get_schema.ok_or_else(unreadable)?);
        // SAFETY: the stream has not been released, and the callback fills in the struct.
        if unsafe { get(self, &mut schema) } == 0 { Ok(schema) } else { Err(unreadable()) }
    }

    fn next(&mut self) -> Option<PyResult<Array>> {
        let mut array = Array::released();
        // SAFETY: as above. An array that is left released marks the end.
        match self.get_next.map(|get| unsafe { get(self, &mut array) }) {
            Some(0) => array.release.is_some().then_some(Ok(array)),
            _ => Some(Err(unreadable())),
        }
    }
}

impl Array {
    /// The bytes of a row, unless it is null.
    ///
    /// # Safety
    ///
    /// The array must have this layout and this row.
    unsafe fn get(&self, layout: Layout, row: usize) -> Option<&[u8]> {
        const LONGEST_INLINE: i32 = 12;
        let at = self.offset as usize + row;
        // SAFETY: these are the buffers and places that the format gives a row of each layout.
        unsafe {
            let buffer = |number: usize| *self.buffers.add(number);
            let validity = buffer(0);
            if self.null_count != 0
                && !validity.is_null()
                && *validity.add(at / 8) >> (at % 8) & 1 == 0
            {
                return None;
            }
            let [data, start, end] = match layout {
                Layout::Offsets32 => {
                    let [start, end] = buffer(1).add(4 * at).cast::<[i32; 2]>().read_unaligned();
                    [2, start as usize, end as usize]
                }
                Layout::Offsets64 => {
                    let [start, end] = buffer(1).add(8 * at).cast::<[i64; 2]>().read_unaligned();
                    [2, start as usize, end as usize]
                }
                Layout::Views => match buffer(1).add(16 * at).cast::<[i32; 4]>().read_unaligned() {
                    [length @ ..=LONGEST_INLINE, ..] => {
                        [1, 16 * at + 4, 16 * at + 4 + length as usize]
                    }
                    [length, _, data, start] => {
                        [2 + data as usize, start as usize, start as usize + length as usize]
                    }
                },
            };
            // A buffer without any bytes may be null.
            Some(if start < end {
                slice::from_raw_parts(buffer(data).add(start), end - start)
            } else {
                &[]
            })
        }
    }
}

/// A column of strings, which stay alive for as long as it does.
pub struct Column {
    layout: Layout,
    chunks: Vec<Array>,
}

impl Column {
    /// The column that an object exports, if it exports one of plain strings.
    pub fn of(object: &Object) -> PyResult<Option<Self>> {
        // pandas has the method even where it cannot export: without pyarrow, or with mixed types.
        let export = |method: &str| match object.call_method0(method) {
            Err(error) if error.is_instance_of::<PyException>(object.py()) => Ok(None),
            exported => exported.map(Some),
        };
        if let Some(pair) = export("__arrow_c_array__")? {
            let (schema, array) = pair.extract::<(Object, Object)>()?;
            let chunks = vec![Array::take(&array)?];
            return Ok(Schema::take(&schema)?.layout().map(|layout| Self { layout, chunks }));
        }
        let Some(capsule) = export("__arrow_c_stream__")? else { return Ok(None) };
        let mut stream = Stream::take(&capsule)?;
        let Some(layout) = stream.schema()?.layout() else { return Ok(None) };
        let chunks = std::iter::from_fn(|| stream.next()).collect::<PyResult<_>>()?;
        Ok(Some(Self { layout, chunks }))
    }

    /// Each row from the given one on, unless it is null.
    pub fn texts_from(&self, mut skip: usize) -> impl Iterator<Item = PyResult<Option<&str>>> {
        let rows = self.chunks.iter().flat_map(move |chunk| {
            let (first, length) = (skip, chunk.length as usize);
            skip = skip.saturating_sub(length);
            // SAFETY: the layout is the schema's, and the row is within the array.
            (first..length).map(|row| unsafe { chunk.get(self.layout, row) })
        });
        rows.map(|bytes| {
            let text = bytes.map(simdutf8::basic::from_utf8).transpose();
            text.map_err(|_| PyValueError::new_err("the Arrow column is not valid UTF-8"))
        })
    }
}

fn unreadable() -> PyErr {
    PyValueError::new_err("the Arrow column cannot be read")
}
