//! Turns the panics that some damaged files cause in other crates' readers into errors.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

thread_local!(static IS_GUARDED: Cell<bool> = const { Cell::new(false) });

/// Whether a panic of this thread will be reported as an error, so that a hook need not print it.
pub fn is_panic_caught() -> bool {
    IS_GUARDED.get()
}

/// The call's result, or why it failed.
pub(crate) fn guarded<T, E: Display>(call: impl FnOnce() -> Result<T, E>) -> Result<T, String> {
    let was_guarded = IS_GUARDED.replace(true);
    let outcome = catch_unwind(AssertUnwindSafe(call));
    IS_GUARDED.set(was_guarded);
    match outcome {
        Ok(result) => result.map_err(|error| without_kinds(&error.to_string())),
        // That is how the Python package ends a job, and says nothing of the file.
        Err(panic)
            if panic.downcast_ref::<&str>().is_some_and(|p| p.starts_with("out of memory")) =>
        {
            resume_unwind(panic)
        }
        Err(_) => Err("it is damaged, or has a type that is not supported".to_owned()),
    }
}

/// Each layer of a crate puts a kind such as `Parquet error: ` before the cause.
fn without_kinds(message: &str) -> String {
    let line = message.lines().next().unwrap_or_default();
    line.rsplit("error: ").next().unwrap_or(line).to_owned()
}
