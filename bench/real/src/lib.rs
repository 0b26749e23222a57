//! What the programs in `examples` share: their inputs, and the protocol by which `scripts/real` times them.

pub mod inputs;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::{env, hint::black_box, io};

/// Does the work once, and gives the nanoseconds that it took and a hash of what it made.
pub type Run = Box<dyn FnMut() -> (i64, u64)>;

/// A name, and the function that prepares the input.
pub type Job = (&'static str, fn() -> Run);

/// Times `work` on `input`, which the optimizer cannot see. Hashing and freeing the output are not timed.
pub fn job<I: 'static, O: Hash>(input: I, work: impl Fn(&I) -> O + 'static) -> Run {
    Box::new(move || {
        let start = cpu_nanoseconds();
        let output = black_box(work(black_box(&input)));
        let elapsed = cpu_nanoseconds() - start;
        let mut hasher = DefaultHasher::new();
        output.hash(&mut hasher);
        (elapsed, hasher.finish())
    })
}

/// Hashes floats by their bits.
pub struct Floats<T>(pub Vec<T>);

impl<T: Copy + Into<f64>> Hash for Floats<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.iter().for_each(|&value| value.into().to_bits().hash(hasher));
    }
}

/// Without an argument, lists the jobs. With a job's name, runs it once for each line of input.
pub fn serve(jobs: &[Job]) {
    let Some(wanted) = env::args().nth(1) else { return jobs.iter().for_each(|(name, _)| println!("{name}")) };
    let (_, prepare) = jobs.iter().find(|(name, _)| *name == wanted).expect("the argument should name a job");
    let mut run = prepare();
    for _ in io::stdin().lines() {
        let (nanoseconds, hash) = run();
        println!("{nanoseconds} {hash:016x}");
    }
}

/// Unlike the time of day, this stands still while another process has the core.
fn cpu_nanoseconds() -> i64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live `timespec`.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) }, 0);
    time.tv_sec * 1_000_000_000 + time.tv_nsec
}
