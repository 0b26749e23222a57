//! Lets the driver call a generated Rust function and see its panic.

mod frame;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering};

use frame::Frame;

/// Passed exactly as a reference to a slice of any element type is.
type S = *mut [u8];
type Function = unsafe fn(S, S, S, S, S, S, S, S, u64, u64, u64, u64, *mut Frame, &mut Vec<u32>);

/// A panic hook can only report through a static.
static LAST_PANIC: AtomicU64 = AtomicU64::new(0);

unsafe extern "C" {
    fn fuzz_grow(frame: *mut Frame);
}

/// Returns zero, or a hash of the panic's place and message.
///
/// # Safety
/// The frame must describe arrays of the types that `function` takes, on which its probe has passed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn call_rust(function: *const (), scalars: &[u64; 4], frame: *mut Frame) -> u64 {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        panic::set_hook(Box::new(|info| {
            let mut hasher = DefaultHasher::new();
            (info.location().map(|place| (place.line(), place.column())), info.payload_as_str()).hash(&mut hasher);
            LAST_PANIC.store(hasher.finish() | 1, Ordering::Relaxed);
        }));
    });
    // SAFETY: the caller vouches for the function and the frame, and `fuzz_grow` makes room before each write.
    unsafe {
        let function = std::mem::transmute::<*const (), Function>(function);
        let slice = |k: usize| std::ptr::slice_from_raw_parts_mut((*frame).base[k], (*frame).length[k] as usize);
        let ([a, b, c, d, e, f, g, h], [n, small, position, wild]) = (std::array::from_fn(slice), *scalars);
        let mut pushed = Vec::with_capacity((*frame).pushed_capacity as usize);
        let call = || function(a, b, c, d, e, f, g, h, n, small, position, wild, frame, &mut pushed);
        let outcome = panic::catch_unwind(AssertUnwindSafe(call));
        while (*frame).pushed_capacity < pushed.len() as u64 {
            fuzz_grow(frame);
        }
        (*frame).pushed.copy_from(pushed.as_ptr(), pushed.len());
        (*frame).pushed_length = pushed.len() as u64;
        outcome.map_or_else(|_| LAST_PANIC.load(Ordering::Relaxed), |()| 0)
    }
}
