//! Finds whether the hook for failed allocations may be used; see `src/memory.rs`.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(has_allocation_hook)");
    println!("cargo::rerun-if-env-changed=RUSTC_BOOTSTRAP");
    if std::env::var("RUSTC_BOOTSTRAP").is_ok_and(|crates| crates == "tallygram_python") {
        println!("cargo::rustc-cfg=has_allocation_hook");
    }
}
