//! The main program of every Rust kernel. It has the commands and the kinds of data of harness.c.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::hint::black_box;
use std::panic::{self, AssertUnwindSafe};
use std::time::Instant;

unsafe extern "C" {
    fn mmap(address: *mut u8, length: usize, protection: i32, flags: i32, file: i32, offset: i64) -> *mut u8;
    fn mprotect(address: *mut u8, length: usize, protection: i32) -> i32;
    fn getpagesize() -> i32;
}

const DATA: [&str; 5] = ["typical", "early", "dense", "sparse", "random"];

type Digest = Box<dyn Fn(&mut DefaultHasher)>;

/// The inputs of one call. Its memory is never freed, and is hashed once the call has been dropped.
pub struct Case {
    pub n: usize,
    /// 1 is typical data and is the one timed, 2 is awkward, and 3 panics if the kernel can.
    pub seed: u64,
    data: &'static str,
    /// The rare case comes once in this many times, and whether at even distances.
    rate: Option<(u64, bool)>,
    chances: Cell<u64>,
    rng: Cell<u64>,
    digests: RefCell<Vec<Digest>>,
}

fn rate_named(data: &str) -> Option<(u64, bool)> {
    match data.rsplit_once('-') {
        Some((pattern @ ("every" | "one-in"), period)) => Some((period.parse().ok()?, pattern == "every")),
        _ => (data == "never").then_some((u64::MAX, true)),
    }
}

impl Case {
    fn new(n: usize, seed: u64, data: &'static str) -> Self {
        let (rate, rng) = (rate_named(data), Cell::new(seed * 1_000_003 + n as u64));
        Case { n, seed, data, rate, chances: Cell::new(0), rng, digests: RefCell::default() }
    }

    fn is_rare(&self, (period, is_regular): (u64, bool)) -> bool {
        self.chances.update(|count| count + 1);
        (if is_regular { self.chances.get() } else { self.bits() }) % period == 0
    }

    /// The side of a nest, whose work may be the cube of that.
    pub fn side(&self) -> usize {
        if self.n < 200 { self.n % 41 } else { self.n / 16 }
    }

    pub fn bits(&self) -> u64 {
        let mut z = self.rng.get().wrapping_add(0x9E37_79B9_7F4A_7C15);
        self.rng.set(z);
        z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        z ^ (z >> 31)
    }

    pub fn below(&self, bound: usize) -> usize {
        (self.bits() % bound as u64) as usize
    }

    /// Uniform in [-1, 1).
    pub fn float(&self) -> f32 {
        (self.bits() >> 40) as f32 / 8_388_608.0 - 1.0
    }

    /// Like `float`, but awkward seeds give many ties, signed zeros, NaNs and huge values.
    pub fn awkward_float(&self) -> f32 {
        let special = [0.0, -0.0, 0.0, -0.0, f32::NAN, 1.0, -1.0, 1e-40, 1e20, -1e20, f32::INFINITY, -f32::INFINITY];
        match self.seed {
            2 if self.below(2) == 0 => special[self.below(special.len())],
            3 => special[self.below(5)],
            _ => self.float(),
        }
    }

    /// Where a search should stop; `n` means nowhere. Follows `--data early`, and the rates.
    pub fn stop_at(&self) -> usize {
        if let Some(rate) = self.rate {
            return (0..self.n).take_while(|_| !self.is_rare(rate)).count();
        }
        match (self.n, self.seed) {
            (0, _) => 0,
            (n, _) if self.data == "early" => 2.min(n - 1),
            (n @ ..64, 1) => n,
            (n, 1) => n - 1 - n / 64,
            (n, 2) => self.below(n),
            (n, _) => n - 1,
        }
    }

    /// True `percent` times in 100 on typical data. Follows `--data dense`, `sparse` and `random`, and the rates.
    pub fn chance(&self, percent: usize) -> bool {
        if let Some(rate) = self.rate {
            return self.is_rare(rate) != (percent > 50);
        }
        let percent = match self.data {
            "dense" => 98,
            "sparse" => 2,
            "random" => 50,
            _ => percent,
        };
        self.below(100) < percent
    }

    /// `n` numbers that end at an unreadable page.
    pub fn array<T: Copy>(&self, element: impl Fn(usize) -> T) -> &'static mut [T] {
        self.array_of(self.n, element)
    }

    /// `length` numbers that end at an unreadable page.
    pub fn array_of<T: Copy>(&self, length: usize, element: impl Fn(usize) -> T) -> &'static mut [T] {
        let after = if self.data == "staggered" { 16 * (2 * self.digests.borrow().len() + 1) } else { 0 };
        let start = self.guarded(length * size_of::<T>() + after).cast::<T>();
        // SAFETY: the mapping is fresh, never freed, aligned for any number, and is filled before the slice is made.
        unsafe {
            (0..length).for_each(|i| start.add(i).write(element(i)));
            std::slice::from_raw_parts_mut(start, length)
        }
    }

    /// Makes a heap value count towards the hash.
    pub fn keep<T: Hash>(&self, value: T) -> &'static mut T {
        self.keep_with(value, T::hash)
    }

    /// Like `keep`, for rows of floats, whose bits are hashed.
    pub fn keep_float_rows<T: Copy + Into<f64>>(&self, rows: Vec<Vec<T>>) -> &'static mut Vec<Vec<T>> {
        self.keep_with(rows, |rows, hasher| rows.iter().flatten().for_each(|&x| x.into().to_bits().hash(hasher)))
    }

    fn keep_with<T>(&self, value: T, hash: fn(&T, &mut DefaultHasher)) -> &'static mut T {
        let kept = Box::into_raw(Box::new(value));
        // SAFETY: the box is never freed, and digests run only after the call that borrows it has been dropped.
        self.digests.borrow_mut().push(Box::new(move |hasher| hash(unsafe { &*kept }, hasher)));
        // SAFETY: until then this is the only reference.
        unsafe { &mut *kept }
    }

    fn guarded(&self, bytes: usize) -> *mut u8 {
        const PRIVATE_ANONYMOUS: i32 = 0x22;
        const READ_WRITE: i32 = 3;
        // SAFETY: all offsets stay inside the fresh mapping; the digest reads it after the call has been dropped.
        unsafe {
            let page = getpagesize() as usize;
            let body = bytes.next_multiple_of(page);
            // For an emulator that reads too much.
            let guard = i32::from(std::env::var_os("READABLE_GUARDS").is_some());
            let map = mmap(std::ptr::null_mut(), body + 2 * page, guard, PRIVATE_ANONYMOUS, -1, 0);
            // QEMU refuses to protect no bytes.
            assert!(
                map as isize != -1 && (body == 0 || mprotect(map.add(page), body, READ_WRITE) == 0),
                "cannot map a buffer"
            );
            let digest =
                move |hasher: &mut DefaultHasher| hasher.write(std::slice::from_raw_parts(map.add(page), body));
            self.digests.borrow_mut().push(Box::new(digest));
            map.add(page + body - bytes)
        }
    }
}

/// A kernel bound to its inputs.
trait Call {
    fn hash_result(&mut self, hasher: &mut DefaultHasher);
    fn repeat(&mut self, calls: u64);
}

impl<F: FnMut() -> R, R: Hash> Call for F {
    fn hash_result(&mut self, hasher: &mut DefaultHasher) {
        self().hash(hasher);
    }

    fn repeat(&mut self, calls: u64) {
        for _ in 0..calls {
            black_box(self());
        }
    }
}

type Setup<'a> = &'a dyn Fn(&Case) -> Box<dyn Call>;

/// Runs the command line. `setup` makes the inputs and returns the call to check or time.
pub fn drive<F: FnMut() -> R + 'static, R: Hash>(setup: impl Fn(&Case) -> F) {
    run_command(&|case| Box::new(setup(case)));
}

fn run_command(setup: Setup) {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.as_slice() {
        [command] if command == "check" => println!("{:016x}", check(setup, usize::MAX)),
        [command, largest] if command == "check" => {
            println!("{:016x}", check(setup, largest.parse().expect("LARGEST is a size")));
        }
        [command, data] if command == "time" => {
            let is_known = DATA.contains(&data.as_str()) || data == "staggered" || rate_named(data).is_some();
            assert!(is_known, "DATA is a kind of data");
            serve_batches(setup, data.clone().leak());
        }
        _ => panic!("usage: check [LARGEST] | time DATA"),
    }
}

fn check(setup: Setup, largest: usize) -> u64 {
    let sizes = (0..=70).chain([127, 128, 129, 257, 1000, 4096, 70001]);
    let seeded = sizes.flat_map(|n| (1..=3).map(move |seed| Case::new(n, seed, DATA[0])));
    let other_data = DATA[1..].iter().flat_map(|data| (1..8).map(|power| Case::new(3usize.pow(power), 1, data)));
    let mut hasher = DefaultHasher::new();
    for case in seeded.chain(other_data).filter(|case| case.n <= largest) {
        let mut call = setup(&case);
        panic::set_hook(Box::new(|_| {}));
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| call.hash_result(&mut hasher)));
        drop((panic::take_hook(), call));
        if let Err(payload) = outcome {
            (payload.downcast_ref::<String>(), payload.downcast_ref::<&str>()).hash(&mut hasher);
        }
        case.digests.take().iter().for_each(|digest| digest(&mut hasher));
    }
    hasher.finish()
}

fn serve_batches(setup: Setup, data: &'static str) {
    let mut calls_by_size = BTreeMap::new();
    for line in std::io::stdin().lines().map_while(Result::ok) {
        let numbers: Vec<u64> = line.split(' ').map_while(|word| word.parse().ok()).collect();
        let [size, calls] = numbers[..] else { return };
        let call = calls_by_size.entry(size).or_insert_with(|| setup(&Case::new(size as usize, 1, data)));
        // Another build had the caches and predictors.
        call.repeat(calls / 4 + 1);
        let start = Instant::now();
        call.repeat(calls);
        println!("{:.3}", start.elapsed().as_nanos() as f64 / calls as f64);
    }
}
