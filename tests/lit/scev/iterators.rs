// Rust's adapters are counted loops.
// RUN: %plain_rustc --crate-type=lib -Copt-level=2 -Cno-vectorize-loops -Cllvm-args=-unroll-runtime=false --emit=llvm-ir %s -o %t.ll
// RUN: %opt -passes='print<lathe-scev>' -disable-output %t.ll 2>&1 | FileCheck %s --implicit-check-not 'back edges: unknown'

macro_rules! cases {
    ($($name:ident |$v:ident, $a:ident, $b:ident| $items:expr;)*) => {$(
        #[unsafe(no_mangle)]
        pub fn $name($v: &[u32], $a: usize, $b: usize, out: &mut usize) {
            for item in $items {
                // SAFETY: `out` is a reference.
                unsafe { std::ptr::write_volatile(out, item) }
            }
        }
    )*};
}

cases! {
    chunks |v, _a, _b| v.chunks(4).map(<[u32]>::len);
    chunks_exact |v, _a, _b| v.chunks_exact(3).map(|chunk| chunk[2] as usize);
    chunks_of_any_size |v, a, _b| v.chunks(a).map(<[u32]>::len);
    inclusive |_v, a, b| a..=b;
    inclusive_reversed |_v, a, b| (a..=b).rev();
    inclusive_stepped |_v, a, b| (a..=b).step_by(3);
    reversed |v, _a, _b| v.iter().rev().map(|&item| item as usize);
    reversed_chunks |v, _a, _b| v.rchunks(4).map(<[u32]>::len);
    reversed_stepped |_v, a, b| (a..b).rev().step_by(2);
    stepped |_v, a, b| (0..a).step_by(b);
    stepped_slice |v, _a, _b| v.iter().step_by(2).map(|&item| item as usize);
    windows |v, _a, _b| v.windows(2).map(|pair| pair[1] as usize);
}
