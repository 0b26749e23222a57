//! Text on its way to or from C.

use std::{ffi::c_char, marker::PhantomData};

/// Borrowed bytes, as the shim passes them.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Text<'a> {
    /// Null, or `size` bytes that can be read during `'a`.
    data: *const c_char,
    size: usize,
    owner: PhantomData<&'a [u8]>,
}

impl<'a> Text<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { data: text.as_ptr().cast(), size: text.len(), owner: PhantomData }
    }

    /// The text of one of LLVM's functions that return a pointer and store a length.
    ///
    /// # Safety
    /// `get` must return null or that many readable bytes.
    pub unsafe fn fetch<Size: Default + TryInto<usize>>(get: impl FnOnce(*mut Size) -> *const c_char) -> String {
        let mut size = Size::default();
        Self { data: get(&mut size), size: size.try_into().unwrap_or(0), owner: PhantomData }.read()
    }

    pub fn bytes(self) -> &'a [u8] {
        // SAFETY: the field's invariant.
        if self.data.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(self.data.cast(), self.size) } }
    }

    pub fn read(self) -> String {
        String::from_utf8_lossy(self.bytes()).into_owned()
    }
}
