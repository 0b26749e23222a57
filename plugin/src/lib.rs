//! The entry point that LLVM's tools look up. The passes are in the `lathe` crate.

use std::ffi::{c_char, c_void};

// The shim calls into this crate by symbol name.
use lathe as _;

const LLVM_MAJOR: u32 = 22;

/// LLVM's `PassPluginLibraryInfo`.
#[repr(C)]
pub struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(pass_builder: *mut c_void),
    before_codegen: *const c_void,
}

unsafe extern "C" {
    fn lathe_register(pass_builder: *mut c_void);
}

#[unsafe(no_mangle)]
extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    // SAFETY: the function only writes the three integers.
    unsafe { llvm_sys::core::LLVMGetVersion(&mut major, &mut minor, &mut patch) };
    if major != LLVM_MAJOR {
        // Returning is not safe: other versions lay out `PluginInfo` and the pass builder differently.
        eprintln!("lathe: this plugin needs LLVM {LLVM_MAJOR}, but was loaded into LLVM {major}.{minor}.{patch}.");
        eprintln!("lathe: use a compiler built on LLVM {LLVM_MAJOR}, such as clang-{LLVM_MAJOR} or rustc 1.95.");
        std::process::exit(1);
    }
    PluginInfo {
        api_version: 2,
        name: c"Lathe".as_ptr(),
        version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        register: lathe_register,
        before_codegen: std::ptr::null(),
    }
}
