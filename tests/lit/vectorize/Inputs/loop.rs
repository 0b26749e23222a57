//! `r#loop!(name, T, |a, b, c, n, k| { .. })` is `LOOP` of loop.h for Rust. The arrays are slices, and a panic's
//! message and place are part of the result.

use std::ffi::c_char;

unsafe extern "C" {
    pub safe fn note(value: i64);
    pub safe fn bits_of(value: f64) -> i64;
}

#[repr(C)]
pub struct Loop<T> {
    pub name: *const c_char,
    pub run: unsafe extern "C" fn(*mut T, *mut T, *mut T, usize, usize) -> i64,
    pub size: i32,
    pub is_float: i32,
    pub settings: [i32; 4],
}

// SAFETY: the name is a constant.
unsafe impl<T> Sync for Loop<T> {}

pub fn note_panics(work: impl FnOnce() -> i64) -> i64 {
    std::panic::set_hook(Box::new(|panic| panic.to_string().bytes().for_each(|byte| note(byte.into()))));
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or(-1)
}

macro_rules! r#loop {
    ($name:ident, $T:ty, |$a:ident, $b:ident, $c:ident, $n:ident, $k:ident| $body:block) => {
        #[inline(never)]
        #[unsafe(no_mangle)]
        #[allow(unused_variables)]
        fn $name($a: &mut [$T], $b: &mut [$T], $c: &mut [$T], $n: usize, $k: usize) -> i64 {
            $body
        }

        const _: () = {
            unsafe extern "C" fn run(a: *mut $T, b: *mut $T, c: *mut $T, n: usize, k: usize) -> i64 {
                // SAFETY: the driver passes three separate arrays of `n` elements.
                let [a, b, c] = [a, b, c].map(|array| unsafe { std::slice::from_raw_parts_mut(array, n) });
                harness::note_panics(|| $name(a, b, c, n, k))
            }
            #[used]
            #[unsafe(link_section = "loops")]
            static LISTED: &harness::Loop<$T> = &harness::Loop {
                name: concat!(stringify!($name), "\0").as_ptr().cast(),
                run,
                size: size_of::<$T>() as i32,
                is_float: (0.5 as $T != 0 as $T) as i32,
                settings: [0; 4],
            };
        };
    };
}
