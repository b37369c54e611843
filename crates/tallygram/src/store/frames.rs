//! Fixed-size buffers cut from huge pages and used again and again.
//!
//! The first touch of memory costs more than anything done with it, and an allocator's free
//! lists are invisible to a memory limit. This pool solves both.
//!
//! A slab goes back to the system when its last frame is dropped. So that this can happen while
//! others are in use, frames that will be dropped at about the same time come from one *zone*.

use std::io;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::Arc;

use memmap2::{MmapOptions, MmapRaw};

const SLAB_BYTES: usize = 4 << 20;
pub(super) const ZONES: usize = 8;
/// Each zone may have a slab's worth unused, which is too much for a small pool.
const SLACK_BYTES: u64 = (ZONES * SLAB_BYTES) as u64;
const LEAST_ZONED_BYTES: u64 = 3 * SLACK_BYTES;

/// A buffer that owns its own part of a slab.
pub(super) struct Frame {
    bytes: NonNull<[u8]>,
    zone: usize,
    _slab: Arc<MmapRaw>,
}

// SAFETY: a frame is the only way to its bytes, like a `Box<[u8]>`.
#[allow(unsafe_code)]
unsafe impl Send for Frame {}
// SAFETY: as above.
#[allow(unsafe_code)]
unsafe impl Sync for Frame {}

#[allow(unsafe_code)]
impl Deref for Frame {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the bytes are initialised, no other frame overlaps them, and `_slab` maps them.
        unsafe { self.bytes.as_ref() }
    }
}

#[allow(unsafe_code)]
impl DerefMut for Frame {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as for `deref`, and `self` is borrowed exclusively.
        unsafe { self.bytes.as_mut() }
    }
}

pub(super) struct Frames {
    frame_bytes: usize,
    free: [Vec<Frame>; ZONES],
    in_use: usize,
}

impl Frames {
    pub(super) fn new(frame_bytes: usize) -> Self {
        Self { frame_bytes, free: Default::default(), in_use: 0 }
    }

    pub(super) fn bytes_in_use(&self) -> u64 {
        (self.in_use * self.frame_bytes) as u64
    }

    /// A frame of the zone, unless that would waste memory or come near the budget.
    pub(super) fn take(&mut self, mut zone: usize, budget: u64) -> io::Result<Frame> {
        if self.free[zone].is_empty() {
            let zoned = LEAST_ZONED_BYTES..budget.saturating_sub(SLACK_BYTES);
            let kept = if zoned.contains(&self.bytes_in_use()) { SLAB_BYTES } else { 0 };
            match self.free.iter().position(|free| free.len() * self.frame_bytes > kept) {
                Some(other) => zone = other,
                None => self.add_slab(zone)?,
            }
        }
        self.in_use += 1;
        Ok(self.free[zone].pop().expect("a slab holds a frame"))
    }

    pub(super) fn give_back(&mut self, frame: Frame) {
        self.in_use -= 1;
        // This runs while a job that is out of memory unwinds, so it must not fail too.
        if self.free[frame.zone].try_reserve(1).is_ok() {
            self.free[frame.zone].push(frame);
        }
    }

    /// The frames that are not in use. Dropping them hands their slabs back, which is slow.
    pub(super) fn take_unused(&mut self) -> [Vec<Frame>; ZONES] {
        std::mem::take(&mut self.free)
    }

    fn add_slab(&mut self, zone: usize) -> io::Result<()> {
        let slab = Arc::new(MmapRaw::from(MmapOptions::new().len(SLAB_BYTES).map_anon()?));
        #[cfg(target_os = "linux")]
        let _ = slab.advise(memmap2::Advice::HugePage);
        for index in (0..SLAB_BYTES / self.frame_bytes).rev() {
            let start = slab.as_mut_ptr().wrapping_add(index * self.frame_bytes);
            let start = NonNull::new(start).expect("a mapping is not at address 0");
            let bytes = NonNull::slice_from_raw_parts(start, self.frame_bytes);
            self.free[zone].push(Frame { bytes, zone, _slab: slab.clone() });
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_pool_lets_go_of_one_zone_at_a_time() {
        let (mut frames, mut taken) = (Frames::new(SLAB_BYTES / 4), Vec::new());
        for number in 0..400 {
            let is_zoned = frames.bytes_in_use() > LEAST_ZONED_BYTES + SLAB_BYTES as u64;
            let frame = frames.take(number % ZONES, u64::MAX).unwrap();
            taken.push((number % ZONES, is_zoned.then(|| Arc::downgrade(&frame._slab)), frame));
        }
        let slabs = Vec::from_iter(taken.iter().map(|(zone, slab, _)| (*zone, slab.clone())));
        taken
            .extract_if(.., |(zone, ..)| *zone == 3)
            .for_each(|(.., frame)| frames.give_back(frame));
        drop(frames.take_unused());
        for (zone, slab) in slabs {
            assert!(slab.is_none_or(|slab| slab.upgrade().is_none() == (zone == 3)));
        }
    }
}
