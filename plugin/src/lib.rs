//! The entry point that LLVM's tools look up. The passes are in the `lathe` crate.

#![cfg(has_shim)]

use std::ffi::{c_char, c_void};

// The shim calls into this crate by symbol name.
use lathe as _;

/// The version of LLVM whose headers the shim was compiled against. The `lathe` command reads it from the name.
#[unsafe(export_name = concat!("lathe_for_llvm_", env!("LLVM_MAJOR")))]
static LLVM_MAJOR: u32 = match u32::from_str_radix(env!("LLVM_MAJOR"), 10) {
    Ok(major) => major,
    Err(_) => panic!("the build script gives a number"),
};

const API_VERSION: u32 = if LLVM_MAJOR < 22 { 1 } else { 2 };

/// LLVM's `PassPluginLibraryInfo`. The caller has room for its own version's fields only.
#[repr(C)]
pub struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(pass_builder: *mut c_void),
    before_codegen: [*const c_void; (API_VERSION >= 2) as usize],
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
        eprintln!("lathe: `lathe path --for COMPILER` prints the library that fits a compiler.");
        std::process::exit(1);
    }
    PluginInfo {
        api_version: API_VERSION,
        name: c"Lathe".as_ptr(),
        version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        register: lathe_register,
        before_codegen: [std::ptr::null(); _],
    }
}
