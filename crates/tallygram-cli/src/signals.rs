//! Turns what would end the command by a signal or a panic into errors.

use std::sync::atomic::{AtomicBool, Ordering};

use nix::sys::signal::{SigHandler, SigSet, Signal, signal};
use tallygram::store::OVERWRITTEN;

/// Threads inherit this, so it must come before any is started.
pub fn report_as_errors() {
    // Without the signal, a write past `ulimit -f` fails like one to a full disk.
    let _ = SigSet::from(Signal::SIGXFSZ).thread_block();
    if cfg!(target_os = "linux") {
        // SAFETY: the handler calls only what is allowed in one.
        #[allow(unsafe_code)]
        let _ = unsafe { signal(Signal::SIGBUS, SigHandler::Handler(on_lost_page)) };
    }
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| match panic.payload_as_str() {
        Some(OVERWRITTEN) => exit_as_overwritten(""),
        _ if tallygram::internal::input::is_panic_caught() => {}
        _ => report(panic),
    }));
}

/// A page of a mapped file is no longer there.
extern "C" fn on_lost_page(_: std::ffi::c_int) {
    exit_as_overwritten(". If it was not, its disk has failed")
}

fn exit_as_overwritten(doubt: &str) -> ! {
    // Any other thread that fails waits here for the end.
    static IS_REPORTED: AtomicBool = AtomicBool::new(false);
    while IS_REPORTED.swap(true, Ordering::Relaxed) {
        nix::unistd::pause();
    }
    for part in ["error: ", OVERWRITTEN, doubt, "\n"] {
        let _ = nix::unistd::write(std::io::stderr(), part.as_bytes());
    }
    // SAFETY: it ends the process at once, and runs none of its code.
    #[allow(unsafe_code)]
    unsafe {
        nix::libc::_exit(crate::BAD_INPUT.into())
    }
}
