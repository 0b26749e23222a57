//! Strings and lists that C can read, and that free themselves with the answer that holds them.

use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::ptr;

/// UTF-8 that ends with a null character.
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub(crate) fn new(text: impl Display) -> Self {
        Self(CString::new(text.to_string()).expect("all text comes from C strings").into_raw())
    }

    pub(crate) fn optional(text: Option<impl Display>) -> Self {
        text.map_or(Self(ptr::null()), Self::new)
    }
}

impl Drop for Text {
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: `new` made the pointer from a `CString`.
            drop(unsafe { CString::from_raw(self.0.cast_mut()) });
        }
    }
}

/// An array and its length.
#[repr(C)]
pub struct List<T> {
    items: *const T,
    count: usize,
}

impl<T> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let items = Box::into_raw(items.into_iter().collect::<Box<[T]>>());
        Self { items: items.cast(), count: items.len() }
    }
}

impl<T> Drop for List<T> {
    fn drop(&mut self) {
        // SAFETY: `from_iter` made both fields from one box.
        drop(unsafe { Box::from_raw(ptr::slice_from_raw_parts_mut(self.items.cast_mut(), self.count)) });
    }
}
