//! The C interface of `lathe-abi`. The comments on public items are those of `include/lathe_abi.h`.

mod lowering;
mod owned;
mod placement;

use abi::{Signature, Target};
use lowering::Lowering;
use placement::Placement;
use std::error::Error;
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;

type Answer<T> = Result<T, Box<dyn Error>>;

/// The length in bytes of the longest triple, list of options or signature.
const LONGEST_TEXT: usize = 1 << 20;

/// Says how each value of `signature` travels, in the terms of LLVM's backends.
///
/// `triple` is one such as `x86_64-linux-gnu`. `options` is null, or ABI options such as `lp64d` with commas between
/// them. `signature` is a result and parameters, such as `{i32,i32}(i32, i32)` or `i32(ptr, ..., f64)`.
///
/// It returns an answer for `lathe_abi_free_lowering`, or null. Unless `error` is null, `*error` becomes null with
/// an answer, and otherwise a message for `lathe_abi_free_error`.
///
/// # Safety
/// Each string is null or ends with a null character.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lathe_abi_classify(
    triple: *const c_char,
    options: *const c_char,
    signature: *const c_char,
    error: Option<&mut *mut c_char>,
) -> Option<Box<Lowering>> {
    // SAFETY: the caller's promise.
    answer(error, || unsafe { question(triple, options, signature) }.and_then(|(t, s)| Lowering::new(&t, &s)))
}

/// Says in which register or stack slot each byte goes, on x86-64 (System V and Win64), AArch64 (AAPCS64 and Darwin)
/// and RISC-V 64. The arguments are those of `lathe_abi_classify`, and the answer is for `lathe_abi_free_placement`.
///
/// # Safety
/// Each string is null or ends with a null character.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lathe_abi_place(
    triple: *const c_char,
    options: *const c_char,
    signature: *const c_char,
    error: Option<&mut *mut c_char>,
) -> Option<Box<Placement>> {
    // SAFETY: the caller's promise.
    answer(error, || unsafe { question(triple, options, signature) }.and_then(|(t, s)| Ok(t.place(&s)?.into())))
}

/// Frees an answer and all that it points to. It accepts null.
#[unsafe(no_mangle)]
pub extern "C" fn lathe_abi_free_lowering(lowering: Option<Box<Lowering>>) {
    drop(lowering);
}

/// Frees an answer and all that it points to. It accepts null.
#[unsafe(no_mangle)]
pub extern "C" fn lathe_abi_free_placement(placement: Option<Box<Placement>>) {
    drop(placement);
}

/// Frees a message.
///
/// # Safety
/// It is null, or an unchanged message from this library.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lathe_abi_free_error(error: *mut c_char) {
    if !error.is_null() {
        // SAFETY: `answer` made it from a `CString`.
        drop(unsafe { CString::from_raw(error) });
    }
}

/// No panic crosses into C.
fn answer<T>(error: Option<&mut *mut c_char>, work: impl FnOnce() -> Answer<T>) -> Option<Box<T>> {
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("internal error".into()));
    if let Some(error) = error {
        let message = outcome.as_ref().err().map(|cause| CString::new(cause.to_string()).unwrap_or_default());
        *error = message.map_or(null_mut(), CString::into_raw);
    }
    outcome.ok().map(Box::new)
}

/// # Safety
/// Each string is null or ends with a null character.
unsafe fn question(
    triple: *const c_char,
    options: *const c_char,
    signature: *const c_char,
) -> Answer<(Target, Signature)> {
    let read = |text: *const c_char, name| -> Answer<&str> {
        // SAFETY: the caller's promise, and the text is not used after this function.
        let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }).ok_or(format!("the {name} is null"))?;
        if text.count_bytes() > LONGEST_TEXT {
            return Err(format!("the {name} is longer than {LONGEST_TEXT} bytes").into());
        }
        Ok(text.to_str().map_err(|cause| format!("the {name} is not UTF-8: {cause}"))?)
    };
    let options = if options.is_null() { "" } else { read(options, "list of options")? };
    let target = Target::with_options(read(triple, "triple")?, options)?;
    let signature = target.signature(read(signature, "signature")?)?;
    Ok((target, signature))
}
