/// The layout of `struct frame` in frame.h.
#[repr(C)]
pub struct Frame {
    pub base: [*mut u8; 8],
    pub length: [u64; 8],
    pub count: u64,
    pub results: [u64; 8],
    pub reals: [f64; 8],
    pub pushed: *mut u32,
    pub pushed_length: u64,
    pub pushed_capacity: u64,
}
