//! Ends the command with a message when memory runs out. Rust would abort, and on stable has no
//! hook for that but the allocator.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{IsTerminal, Write};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

#[global_allocator]
static ALLOCATOR: Reporting = Reporting;

pub const REMEDY: &str =
    "Allow the process more, lower --memory or --threads, or cut very long lines";

static IS_COMMAND: AtomicBool = AtomicBool::new(false);

/// Until this is called nothing is changed, since the Python package holds this crate too.
pub fn exit_on_failure() {
    IS_COMMAND.store(true, Ordering::Relaxed);
}

struct Reporting;

// SAFETY: every call goes to the system's allocator unchanged, and nothing here unwinds.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Reporting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        checked(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        checked(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        checked(unsafe { System.realloc(old, layout, size) }, size)
    }

    unsafe fn dealloc(&self, old: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(old, layout) }
    }
}

#[inline]
fn checked(allocated: *mut u8, bytes: usize) -> *mut u8 {
    if allocated.is_null() && IS_COMMAND.load(Ordering::Relaxed) {
        exit(bytes);
    }
    allocated
}

/// It allocates nothing. Outputs have no name until they are whole, so none is left.
#[cold]
fn exit(bytes: usize) {
    // Any other thread that fails waits here for the end.
    static REPORTED: Once = Once::new();
    REPORTED.call_once(|| {
        let mut stderr = std::io::stderr();
        let over_the_bar = if stderr.is_terminal() { "\r\x1b[K" } else { "" };
        let _ = writeln!(
            stderr,
            "{over_the_bar}error: out of memory, asking for {} MB more. {REMEDY}",
            bytes.div_ceil(1_000_000)
        );
        std::process::exit(crate::BAD_INPUT.into());
    });
}
