//! How much memory this process is allowed.

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// For systems that do not say.
const ASSUMED: u64 = 2 << 30;

/// The least of the machine's memory, the cgroup's limit and the `ulimit`s, in bytes.
pub(super) fn allowed() -> u64 {
    let Ok(mut system) = System::new() else { return ASSUMED };
    system.refresh_memory();
    let machine = Some(system.total_memory());
    let cgroup = sysinfo::get_current_pid().ok().and_then(|pid| {
        let only_us = ProcessesToUpdate::Some(&[pid]);
        system.refresh_processes_specifics(only_us, false, ProcessRefreshKind::nothing());
        Some(system.process(pid)?.cgroup_limits()?.total_memory)
    });
    let limits = [machine, cgroup, ulimit()];
    limits.into_iter().flatten().filter(|&bytes| bytes > 0).min().unwrap_or(ASSUMED)
}

/// The most threads that `ulimit -v` leaves room for. Each takes address space for a stack and for
/// a heap of its own, and together they get a quarter.
#[cfg(target_os = "linux")]
pub(super) fn most_threads() -> Option<usize> {
    const THREAD_BYTES: u64 = 66 << 20;
    let limit = rustix::process::getrlimit(rustix::process::Resource::As).current?;
    (1 + limit / 4 / THREAD_BYTES).try_into().ok()
}

#[cfg(not(target_os = "linux"))]
pub(super) fn most_threads() -> Option<usize> {
    None
}

#[cfg(target_os = "linux")]
fn ulimit() -> Option<u64> {
    use rustix::process::{Resource, getrlimit};
    [Resource::As, Resource::Data].into_iter().filter_map(|kind| getrlimit(kind).current).min()
}

#[cfg(not(target_os = "linux"))]
fn ulimit() -> Option<u64> {
    None
}
