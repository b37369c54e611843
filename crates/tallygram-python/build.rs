//! Finds whether this compiler allows the hook for failed allocations; see `src/memory.rs`.

use std::path::PathBuf;
use std::process::Command;

const PROBE: &str = "#![feature(alloc_error_hook)]
pub fn probe() { std::alloc::set_alloc_error_hook(|_| panic!()); }";

fn main() {
    println!("cargo::rustc-check-cfg=cfg(has_allocation_hook)");
    println!("cargo::rerun-if-env-changed=RUSTC_BOOTSTRAP");
    if probe_compiles() == Some(true) {
        println!("cargo::rustc-cfg=has_allocation_hook");
    }
}

fn probe_compiles() -> Option<bool> {
    let folder = PathBuf::from(std::env::var_os("OUT_DIR")?);
    let source = folder.join("probe.rs");
    std::fs::write(&source, PROBE).ok()?;
    let mut rustc = Command::new(std::env::var_os("RUSTC")?);
    rustc.args(["--crate-name=tallygram_python", "--crate-type=lib", "--emit=metadata"]);
    Some(rustc.arg("--out-dir").arg(folder).arg(source).output().ok()?.status.success())
}
