//! Makes an allocation that fails a `MemoryError`, where Rust would abort.
//!
//! The failure unwinds like a panic, which ends the job's threads and frees what they hold. Rust's
//! hook for that is not yet stable, so `.cargo/config.toml` allows it for this crate alone.
//!
//! The library's one foreseen panic, for an overwritten file, becomes an `OSError` in the same way.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use pyo3::exceptions::{PyBaseException, PyMemoryError, PyOSError};
use pyo3::panic::PanicException;
use pyo3::prelude::*;
use pyo3::types::{PyCFunction, PyTuple};
use tallygram::store::OVERWRITTEN;

const MESSAGE: &str =
    "out of memory. Allow the process more, lower memory= or threads=, or cut very long lines";

/// Unwinding needs a little memory itself, so each thread that fails frees one of these. They are
/// never touched, and so take only address space.
static RESERVES: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());
const RESERVE_COUNT: usize = 8;
const RESERVE_BYTES: usize = 1 << 20;

static HAS_FAILED: AtomicBool = AtomicBool::new(false);

pub fn raise_on_failure(py: Python) -> PyResult<()> {
    refill_reserves();
    #[cfg(has_allocation_hook)]
    std::alloc::set_alloc_error_hook(|_| unwind());

    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !tallygram::internal::input::is_panic_caught()
            && !panic
                .payload_as_str()
                .is_some_and(|why| why == OVERWRITTEN || is_for_lack_of_memory(why))
        {
            report(panic);
        }
    }));

    // Every call into this module turns a panic into this class, which is the module's own.
    let new = PyCFunction::new_closure(py, None, None, |arguments, _| new_exception(arguments))?;
    py.get_type::<PanicException>().setattr("__new__", new)
}

pub fn error() -> PyErr {
    refill_reserves();
    PyMemoryError::new_err(MESSAGE)
}

#[cfg_attr(not(has_allocation_hook), allow(dead_code))]
fn unwind() -> ! {
    HAS_FAILED.store(true, Ordering::Relaxed);
    // Nothing waits for this lock, since `fork` may have copied it while it was held.
    drop((0..1000).find_map(|_| RESERVES.try_lock().ok()).and_then(|mut all| all.pop()));
    std::panic::resume_unwind(Box::new(MESSAGE))
}

fn refill_reserves() {
    let Ok(mut all) = RESERVES.try_lock() else { return };
    while all.len() < RESERVE_COUNT {
        let mut reserve = Vec::new();
        if all.try_reserve(1).and_then(|()| reserve.try_reserve_exact(RESERVE_BYTES)).is_err() {
            return;
        }
        all.push(reserve);
    }
}

/// Besides our own: a size beyond any machine, an object that Python could not make, and a lock
/// that was held by a thread which failed.
fn is_for_lack_of_memory(panic: &str) -> bool {
    matches!(panic, MESSAGE | "capacity overflow" | "PyObject pointer is null")
        || (HAS_FAILED.load(Ordering::Relaxed) && panic.contains("PoisonError"))
}

/// The arguments are the class and the panic's message. Python 3.11 may ask again, with the
/// exception that it got in place of the message.
fn new_exception(arguments: &Bound<PyTuple>) -> PyResult<Py<PyAny>> {
    let (py, message) = (arguments.py(), arguments.get_item(1).and_then(|message| message.str()));
    let raised = match message.as_ref().ok().and_then(|message| message.to_str().ok()) {
        Some(OVERWRITTEN) => PyOSError::new_err(OVERWRITTEN),
        Some(message) if is_for_lack_of_memory(message) => error(),
        _ => {
            return Ok(py
                .get_type::<PyBaseException>()
                .call_method1("__new__", arguments)?
                .unbind());
        }
    };
    Ok(raised.into_value(py).into_any())
}
