//! Cargo unifies features over the packages that one run builds, and only the plugin asks for `plugin`.

/// Whether this Cargo run also builds the plugin. It does not in `cargo install`.
pub const INCLUDES_PLUGIN: bool = cfg!(feature = "plugin");
