//! NumPy arrays in and out.

use numpy::{Element, PyArrayDyn, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::arguments::Object;
use crate::job::BRIEF;

pub type Array<'py, T> = Bound<'py, PyArrayDyn<T>>;

/// Numbers in one piece of memory, row after row.
pub struct Numbers<'py, T: Element = f64>(PyReadonlyArrayDyn<'py, T>);

impl<'py, T: Element> Numbers<'py, T> {
    /// The object itself, if it is such an array already.
    pub fn borrowed(object: &Object<'py>) -> Option<Self> {
        let array = object.cast::<PyArrayDyn<T>>().ok()?;
        let is_plain = array.is_c_contiguous() && array.data().is_aligned();
        is_plain.then(|| array.try_readonly().ok().map(Self))?
    }

    /// Whatever NumPy can make into such an array without losing a fraction.
    pub fn of(object: &Object<'py>) -> PyResult<Self> {
        if let Some(numbers) = Self::borrowed(object) {
            return Ok(numbers);
        }
        let (py, numpy) = (object.py(), object.py().import("numpy")?);
        let array = numpy.call_method1("asarray", (object,))?;
        // Lists of huge integers and some of pandas's columns become arrays of objects.
        let holds_objects = array.getattr("dtype")?.getattr("hasobject")?.is_truthy()?;
        let is_empty = !array.getattr("size")?.is_truthy()?;
        let casting =
            if is_empty || (holds_objects && !object.is_none()) { "unsafe" } else { "same_kind" };
        let converted = array.call_method1("astype", (T::get_dtype(py), "C", casting))?;
        // Those casts can still drop a fraction, or wrap a large number around.
        let is_whole = T::get_dtype(py).getattr("kind")?.ne("f")?;
        if is_whole && !numpy.call_method1("array_equal", (&array, &converted))?.is_truthy()? {
            return Err(PyValueError::new_err("expected whole numbers below 2**63"));
        }
        Self::borrowed(&converted).ok_or_else(|| PyTypeError::new_err("expected numbers"))
    }

    pub fn values(&self) -> &[T] {
        self.0.as_slice().expect("it was found to be contiguous and aligned")
    }

    pub fn shape(&self) -> &[usize] {
        self.0.shape()
    }

    /// The number of rows, unless it is one vector, and the length of each.
    pub fn rows(&self) -> PyResult<(Option<usize>, usize)> {
        match *self.shape() {
            [width] => Ok((None, width)),
            [rows, width] => Ok((Some(rows), width)),
            _ => Err(self.wrong_shape("a vector, or one in each row")),
        }
    }

    fn wrong_shape(&self, expected: &str) -> PyErr {
        PyValueError::new_err(format!("expected {expected}, not {} dimensions", self.shape().len()))
    }
}

pub fn vector(object: &Object) -> PyResult<Vec<f64>> {
    let numbers = Numbers::of(object)?;
    match numbers.shape() {
        [_] => Ok(numbers.values().to_vec()),
        _ => Err(numbers.wrong_shape("a vector")),
    }
}

/// A new array, as written by `fill`.
#[inline]
pub fn filled<'py, T: Element>(
    py: Python<'py>,
    shape: &[usize],
    fill: impl FnOnce(&mut [T]) -> PyResult<()>,
) -> PyResult<Array<'py, T>> {
    let array =
        if shape.iter().fold(1, |size: usize, &side| size.saturating_mul(side.max(1))) <= BRIEF {
            PyArrayDyn::zeros(py, shape, false)
        } else {
            // The direct way would panic where this raises `MemoryError`.
            let arguments = (PyTuple::new(py, shape)?, T::get_dtype(py));
            py.import("numpy")?.call_method1("zeros", arguments)?.cast_into()?
        };
    #[allow(unsafe_code)]
    // SAFETY: nothing else has the array yet. A checked borrow would cost as much as a draw.
    fill(unsafe { array.as_slice_mut() }?)?;
    Ok(array)
}

/// An array with these values.
pub fn array_of<'py, T: Element + Copy>(py: Python<'py>, values: &[T]) -> PyResult<Array<'py, T>> {
    filled(py, &[values.len()], |out| {
        out.copy_from_slice(values);
        Ok(())
    })
}

/// [`filled`], except that a result without dimensions is a plain number.
pub fn filled_or_number<'py, T: Element + Default + IntoPyObject<'py>>(
    py: Python<'py>,
    shape: &[usize],
    fill: impl FnOnce(&mut [T]) -> PyResult<()>,
) -> PyResult<Object<'py>> {
    if !shape.is_empty() {
        return filled(py, shape, fill).map(Bound::into_any);
    }
    let mut number = T::default();
    fill(std::slice::from_mut(&mut number))?;
    pyo3::IntoPyObjectExt::into_bound_py_any(number, py)
}
