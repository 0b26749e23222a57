//! Runs Lathe's passes on an [`inkwell`] module, in process.
//!
//! The program must link LLVM as a shared library, as inkwell's feature `llvm22-1-prefer-dynamic` does,
//! because the plugin takes LLVM from its host.
#![warn(missing_docs)]

use inkwell::llvm_sys::core::{LLVMDisposeMessage, LLVMGetDataLayoutStr};
use inkwell::llvm_sys::prelude::{LLVMBool, LLVMModuleRef};
use inkwell::llvm_sys::target_machine::LLVMTargetMachineRef;
use inkwell::module::Module;
use inkwell::targets::{TargetData, TargetMachine};
use libloading::os::unix::{Library, RTLD_NOW};
use std::ffi::{CStr, CString, NulError, c_char};
use std::path::Path;
use std::ptr::null_mut;

type RunPasses = unsafe extern "C" fn(LLVMModuleRef, *const c_char, LLVMTargetMachineRef, *mut *mut c_char) -> LLVMBool;

/// Why the plugin did not load, or its passes did not run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file is missing, is not the plugin, or finds no shared libLLVM of its version in the program.
    #[error("cannot load Lathe's plugin: {0}")]
    Load(#[from] libloading::Error),
    /// The pipeline has a null character.
    #[error("bad pipeline: {0}")]
    Pipeline(#[from] NulError),
    /// The message of `lathe_run_passes`.
    #[error("{0}")]
    Passes(String),
}

/// The loaded plugin. Threads may share it, each with its own context.
#[derive(Clone, Copy, Debug)]
pub struct Lathe {
    run_passes: RunPasses,
}

impl Lathe {
    /// Loads `liblathe_plugin.so` for the life of the process. `lathe path` prints where it is.
    ///
    /// # Safety
    /// Loading a library runs its code, so the file must be Lathe's plugin.
    pub unsafe fn load(plugin: impl AsRef<Path>) -> Result<Self, Error> {
        // SAFETY: the caller's promise; the type is that of `include/lathe.h`.
        unsafe {
            let library = Library::open(Some(plugin.as_ref()), RTLD_NOW)?;
            let run_passes = *library.get(b"lathe_run_passes")?;
            // A pass may leave pointers to the library's constants in a context.
            std::mem::forget(library);
            Ok(Self { run_passes })
        }
    }

    /// Runs a pipeline such as `lathe-lower-calls` or `default<O2>`. A module that is refused is unchanged.
    ///
    /// As with [`Module::run_passes`], passes may delete what a handle refers to. Lowering replaces each marked
    /// function, so look functions up by name afterwards.
    pub fn run_passes(&self, module: &Module, pipeline: &str, machine: Option<&TargetMachine>) -> Result<(), Error> {
        let (pipeline, mut message) = (CString::new(pipeline)?, null_mut());
        let (raw, machine) = (module.as_mut_ptr(), machine.map_or(null_mut(), TargetMachine::as_mut_ptr));
        // SAFETY: neither handle is `Sync`, so no other thread uses them. A failure stores a message to be freed.
        unsafe {
            let failed = (self.run_passes)(raw, pipeline.as_ptr(), machine, &mut message);
            // inkwell keeps a pointer to the text of the data layout, which the call may have replaced.
            let layout = CStr::from_ptr(LLVMGetDataLayoutStr(raw)).to_string_lossy().into_owned();
            module.set_data_layout(&TargetData::create(&layout).get_data_layout());
            if failed == 0 {
                return Ok(());
            }
            let error = Error::Passes(CStr::from_ptr(message).to_string_lossy().into_owned());
            LLVMDisposeMessage(message);
            Err(error)
        }
    }
}
