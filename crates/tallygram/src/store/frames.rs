//! Fixed-size buffers cut from huge pages and used again and again.
//!
//! The first touch of memory costs more than anything done with it, and an allocator's free
//! lists are invisible to a memory limit. This pool solves both.

use std::io;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::Arc;

use memmap2::{MmapOptions, MmapRaw};

const SLAB_BYTES: usize = 4 << 20;

/// A buffer that owns its own part of a slab.
pub(super) struct Frame {
    bytes: NonNull<[u8]>,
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
    free: Vec<Frame>,
    in_use: usize,
}

impl Frames {
    pub(super) fn new(frame_bytes: usize) -> Self {
        Self { frame_bytes, free: Vec::new(), in_use: 0 }
    }

    pub(super) fn bytes_in_use(&self) -> u64 {
        (self.in_use * self.frame_bytes) as u64
    }

    pub(super) fn take(&mut self) -> io::Result<Frame> {
        if self.free.is_empty() {
            self.add_slab()?;
        }
        self.in_use += 1;
        Ok(self.free.pop().expect("a slab holds a frame"))
    }

    pub(super) fn give_back(&mut self, frame: Frame) {
        self.in_use -= 1;
        self.free.push(frame);
    }

    fn add_slab(&mut self) -> io::Result<()> {
        let slab = Arc::new(MmapRaw::from(MmapOptions::new().len(SLAB_BYTES).map_anon()?));
        #[cfg(target_os = "linux")]
        let _ = slab.advise(memmap2::Advice::HugePage);
        for index in (0..SLAB_BYTES / self.frame_bytes).rev() {
            let start = slab.as_mut_ptr().wrapping_add(index * self.frame_bytes);
            let start = NonNull::new(start).expect("a mapping is not at address 0");
            let bytes = NonNull::slice_from_raw_parts(start, self.frame_bytes);
            self.free.push(Frame { bytes, _slab: slab.clone() });
        }
        Ok(())
    }
}
