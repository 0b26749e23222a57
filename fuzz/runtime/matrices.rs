// What a generated nest gets from matrices.c. matrices.h has the same layout.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[repr(C)]
struct View {
    cells: *mut u8,
    length: usize,
    pitch: usize,
    rows: *const *mut u8,
    row_lengths: *const usize,
    row_count: usize,
}

#[repr(C)]
struct Frame {
    sizes: [usize; 3],
    views: [View; 6],
    panic: u64,
    result: u64,
}

static PLACE: AtomicU64 = AtomicU64::new(0);

impl View {
    unsafe fn cells<T>(&self) -> &'static mut [T] {
        std::slice::from_raw_parts_mut(self.cells.cast(), self.length)
    }

    /// The vectors are never dropped, since their memory is the driver's.
    #[inline(never)]
    unsafe fn rows<T>(&self) -> &'static mut [Vec<T>] {
        let length = |k| *self.row_lengths.add(k);
        let row = |k| Vec::from_raw_parts(self.rows.add(k).read().cast(), length(k), length(k));
        Vec::from_iter((0..self.row_count).map(row)).leak()
    }
}

impl Frame {
    unsafe fn record<T>(&mut self, nest: impl FnOnce(&Self) -> T) {
        panic::set_hook(Box::new(|info| PLACE.store(info.location().map_or(1, |place| place.line().into()), Relaxed)));
        match panic::catch_unwind(AssertUnwindSafe(|| nest(self))) {
            Ok(result) => (&raw mut self.result).cast::<T>().write(result),
            Err(_) => self.panic = PLACE.load(Relaxed),
        }
    }
}
