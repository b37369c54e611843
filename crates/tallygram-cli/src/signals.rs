//! Turns the signals that would end the command without a word into errors.

use nix::sys::signal::{SigHandler, SigSet, Signal, signal};

/// Threads inherit this, so it must come before any is started.
pub fn report_as_errors() {
    // Without the signal, a write past `ulimit -f` fails like one to a full disk.
    let _ = SigSet::from(Signal::SIGXFSZ).thread_block();
    if cfg!(target_os = "linux") {
        // SAFETY: the handler calls only what is allowed in one.
        #[allow(unsafe_code)]
        let _ = unsafe { signal(Signal::SIGBUS, SigHandler::Handler(on_lost_page)) };
    }
}

/// A page of a mapped file is no longer there.
extern "C" fn on_lost_page(_: std::ffi::c_int) {
    let message = "error: a model or an index was overwritten during the run, or its disk failed. \
                   Replace such a file with `mv`, not `cp`\n";
    let _ = nix::unistd::write(std::io::stderr(), message.as_bytes());
    // SAFETY: it ends the process at once, and runs none of its code.
    #[allow(unsafe_code)]
    unsafe {
        nix::libc::_exit(crate::BAD_INPUT.into())
    }
}
