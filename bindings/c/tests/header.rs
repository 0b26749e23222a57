//! `include/lathe_abi.h` is committed, so that nobody needs cbindgen to build.

use std::{env, fs, path::Path};

#[test]
fn the_header_is_what_cbindgen_writes() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let builder = cbindgen::Builder::new().with_config(cbindgen::Config::from_root_or_default(folder));
    let bindings = builder.with_src(folder.join("src/lib.rs")).generate().unwrap();
    let header = folder.join("../../include/lathe_abi.h");
    if env::var_os("UPDATE_HEADER").is_some() {
        bindings.write_to_file(&header);
    }
    let mut fresh = Vec::new();
    bindings.write(&mut fresh);
    assert!(fresh == fs::read(header).unwrap(), "the header is stale: run this test with UPDATE_HEADER=1");
}
