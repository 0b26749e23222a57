//! What the cost model knows of each family of processors, in cycles. `scripts/measure-core` measures a row.
//!
//! Zen's is from a Zen 3, and Intel's from published latencies. Vectors issue one less than the measured peak, which only
//! the simplest operations reach.

use crate::host::Family;

#[derive(Clone, Copy)]
pub struct Core {
    /// Units of the target's costs that are issued per cycle.
    pub scalar_issue: f32,
    pub vector_issue: f32,
    /// The same for 512-bit operations.
    pub wide_issue: f32,
    pub misprediction: f32,
    /// From a store to the use of a load of the same bytes.
    pub scalar_forwarding: f32,
    pub vector_forwarding: f32,
    /// The same where the load takes bytes from several stores.
    pub failed_forwarding: f32,
    /// From a scalar to a vector and back, through a comparison.
    pub vector_latency: f32,
    /// Fetching a line from the second cache, when it follows the last one and when it does not.
    pub next_line: f32,
    pub far_line: f32,
}

/// Between the families below, for code that may run on any.
const GENERIC: Core = Core {
    scalar_issue: 4.0,
    vector_issue: 3.0,
    wide_issue: 2.0,
    misprediction: 16.0,
    scalar_forwarding: 4.0,
    vector_forwarding: 9.0,
    failed_forwarding: 20.0,
    vector_latency: 10.0,
    next_line: 0.5,
    far_line: 1.5,
};

impl Core {
    pub fn of(family: Family) -> Self {
        match family {
            Family::Zen => Self {
                misprediction: 19.0,
                scalar_forwarding: 1.0,
                vector_forwarding: 10.0,
                vector_latency: 12.0,
                ..GENERIC
            },
            Family::IntelCore => {
                Self { vector_forwarding: 7.0, failed_forwarding: 16.0, vector_latency: 8.0, ..GENERIC }
            }
            Family::Other => GENERIC,
        }
    }
}
