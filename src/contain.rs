//! Turns a panic in an analysis into a value, so that the build can go on without it.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `work`, which must not have changed the host's function, and gives a panic's message.
pub fn contain<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let owned = panic.downcast_ref::<String>().map(String::as_str);
        owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic").to_owned()
    })
}
