// A loop that is too short for its fast path runs as LLVM would have made it: here, unrolled eight times.
// RUN: %rustc --crate-type=lib -Copt-level=3 -Ccodegen-units=1 -Ctarget-cpu=x86-64-v3 --emit=llvm-ir=- %s | FileCheck %s
// RUN: %rustc --crate-type=lib -Copt-level=3 -Ccodegen-units=1 --emit=llvm-ir=- %s | FileCheck %s --check-prefix=VERSION

// CHECK-LABEL: @running_parity(
// CHECK: store <16 x i16>
// CHECK-COUNT-8: store i16
// CHECK-LABEL: @scale(
#[unsafe(no_mangle)]
pub fn running_parity(words: &mut [u16]) {
    let mut parity = 0;
    for word in words {
        parity ^= *word;
        *word = parity;
    }
}

// Only a few iterations can be left to the version's scalar loop, so LLVM does not give that vectors again.
// VERSION-LABEL: define internal {{.*}} @scale.lathe.0.avx2(
// VERSION-NOT: vector.body
// VERSION: store <8 x float>
// VERSION-NOT: vector.body
// VERSION: {{^}}}
#[unsafe(no_mangle)]
pub fn scale(to: &mut [f32], from: &[f32], count: usize) {
    for i in 0..count {
        to[i] = from[i] * 3.0 + 1.0;
    }
}
