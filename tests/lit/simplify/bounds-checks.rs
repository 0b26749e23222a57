// Each check that cannot fail is removed, its near miss keeps one, and both panic exactly when unoptimized code does.
// RUN: %plain_rustc -Coverflow-checks=off %s -o %t.expected && %t.expected > %t.expected.txt
// RUN: env LATHE_OPTIONS=verify %rustc -Copt-level=3 -Ccodegen-units=1 --emit=link=%t,llvm-ir=%t.ll %s
// RUN: %t | diff %t.expected.txt -
// RUN: %python %S/Inputs/list_checks.py %t.ll | FileCheck %s --match-full-lines \
// RUN:   -DSIFT=%if llvm-21 %{checked%} %else %{safe%}
// RUN: env LATHE_OPTIONS=check-scev %rustc -Copt-level=2 %s -o %t.checked && %t.checked | diff %t.expected.txt -

// CHECK:      bisect: safe
// CHECK-NEXT: bisect_slipped: checked
// CHECK-NEXT: compact: safe
// CHECK-NEXT: compact_slipped: checked
// CHECK-NEXT: converge: safe
// CHECK-NEXT: converge_slipped: checked
// CHECK-NEXT: grid: safe
// CHECK-NEXT: grid_slipped: checked
// CHECK-NEXT: inclusive: safe
// CHECK-NEXT: inclusive_slipped: checked
// CHECK-NEXT: mirror: safe
// CHECK-NEXT: mirror_slipped: checked
// CHECK-NEXT: remembered: safe
// CHECK-NEXT: remembered_slipped: checked
// CHECK-NEXT: ring: safe
// CHECK-NEXT: ring_slipped: checked
// CHECK-NEXT: sift: [[SIFT]]
// CHECK-NEXT: sift_slipped: checked
// CHECK-NEXT: stepping: safe
// CHECK-NEXT: stepping_slipped: checked
// CHECK-NEXT: triples: safe
// CHECK-NEXT: triples_slipped: checked

/// Defines each case twice: with `SLIP` as 0, and as 1 for its near miss.
macro_rules! cases {
    ($($name:ident $slipped:ident |$v:ident, $a:ident, $b:ident, $slip:ident| $body:block)*) => {
        $(cases!(@one $name 0, $v $a $b $slip $body); cases!(@one $slipped 1, $v $a $b $slip $body);)*
        const CASES: &[fn(&mut [u32], usize, usize) -> usize] = &[$($name, $slipped),*];
    };
    (@one $name:ident $amount:literal, $v:ident $a:ident $b:ident $slip:ident $body:block) => {
        #[unsafe(export_name = concat!("case_", stringify!($name)))]
        #[inline(never)]
        fn $name($v: &mut [u32], $a: usize, $b: usize) -> usize {
            let $slip: usize = $amount;
            $body
        }
    };
}

cases! {
    bisect bisect_slipped |v, want, _b, slip| {
        let (mut lo, mut hi) = (0, v.len() + slip);
        while lo < hi {
            let mid = lo + (hi - lo) / 2;
            if v[mid] < want as u32 { lo = mid + 1 } else { hi = mid }
        }
        lo
    }
    compact compact_slipped |v, least, _b, slip| {
        let mut kept = slip;
        for read in 0..v.len() {
            let item = v[read];
            if item >= least as u32 {
                v[kept] = item;
                kept += 1;
            }
        }
        kept
    }
    converge converge_slipped |v, goal, _b, slip| {
        if v.is_empty() {
            return 0;
        }
        let (mut left, mut right) = (0, v.len() - 1);
        while left < right + 2 * slip {
            let sum = v[left].wrapping_add(v[right]);
            if sum == goal as u32 {
                return left;
            }
            if sum < goal as u32 { left += 1 } else { right -= 1 }
        }
        0
    }
    // The near miss lets the area wrap.
    grid grid_slipped |v, w, h, slip| {
        match if slip == 0 { w.checked_mul(h) } else { Some(w.wrapping_mul(h)) } {
            Some(area) if area <= v.len() && w != 0 => {}
            _ => return 0,
        }
        let mut mix = 0u32;
        for y in 0..h {
            for x in 0..w {
                mix = mix.rotate_left(1) ^ v[y * w + x];
            }
        }
        mix as usize
    }
    inclusive inclusive_slipped |v, _a, _b, slip| {
        for rank in 1..=v.len() + slip {
            v[rank - 1] ^= rank as u32;
        }
        0
    }
    mirror mirror_slipped |v, _a, _b, slip| {
        for i in 0..v.len() / 2 {
            if v[i] > v[v.len() - 1 + slip - i] {
                return i;
            }
        }
        0
    }
    remembered remembered_slipped |v, _a, _b, slip| {
        let mut best = 0;
        for i in 1..v.len() {
            if v[i] > v[best] {
                best = i + 2 * slip;
            }
        }
        best
    }
    ring ring_slipped |v, n, _b, slip| {
        let (mut k, mut mix) = (0, 0u32);
        if v.is_empty() {
            return 0;
        }
        for _ in 0..n % 64 {
            mix = mix.rotate_left(3) ^ v[k];
            k += 1;
            if k == v.len() + slip {
                k = 0;
            }
        }
        mix as usize
    }
    // In the near miss the root's parent wraps.
    sift sift_slipped |v, start, _b, slip| {
        if start >= v.len() {
            return 0;
        }
        let mut child = start;
        while child + slip > 0 {
            let parent = child.wrapping_sub(1) / 2;
            if v[child] <= v[parent] {
                break;
            }
            v.swap(child, parent);
            child = parent;
        }
        child
    }
    stepping stepping_slipped |v, step, _b, slip| {
        for i in (0..v.len() + slip).step_by(step.max(1)) {
            v[i] ^= 1;
        }
        0
    }
    triples triples_slipped |v, _a, _b, slip| {
        let mut light = 0u32;
        for i in 0..(v.len() + slip) / 3 {
            light = light.rotate_left(5) ^ v[3 * i].wrapping_add(v[3 * i + 1]).wrapping_add(v[3 * i + 2]);
        }
        light as usize
    }
}

fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    let numbers = [0, 1, 2, 3, 5, 11, 40, 1 << 32, usize::MAX];
    for (index, case) in CASES.iter().enumerate() {
        let mut panics = 0;
        for input in 0..12 * numbers.len() * numbers.len() {
            let (a, b) = (numbers[input / 12 % numbers.len()], numbers[input / 12 / numbers.len()]);
            let mut v: Vec<u32> = (0..input as u32 % 12).map(|i| (i + 1) * (input as u32 % 7) % 13).collect();
            let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| case(&mut v, a, b)));
            panics += usize::from(result.is_err());
            println!("{index} {:?} {v:?}", result.map_err(|panic| panic.downcast::<String>().ok()));
        }
        assert_eq!(panics > 0, index % 2 == 1, "case {index}: only the near misses panic, and all of them do");
    }
}
