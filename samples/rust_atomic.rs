//! Two threads count in neighbouring fields of a boxed struct. The fix, built with `--cfg fixed`,
//! aligns each field to a line. Takes `SECONDS` or `-n ROUNDS`, like the other samples.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::Barrier;
use std::time::Instant;

const BATCH_ROUNDS: u64 = 10_000;

#[cfg_attr(fixed, repr(align(64)))]
#[derive(Default)]
struct Counter(AtomicU64);

#[repr(C, align(64))]
#[derive(Default)]
struct Traffic {
    uploads: Counter,
    downloads: Counter,
}

#[inline(never)]
fn upload(traffic: &Traffic, rounds: u64) {
    for _ in 0..rounds {
        traffic.uploads.0.fetch_add(1, Ordering::Relaxed);
    }
}

#[inline(never)]
fn download(traffic: &Traffic, rounds: u64) {
    for _ in 0..rounds {
        traffic.downloads.0.fetch_add(1, Ordering::Relaxed);
    }
}

type CpuSet = [u64; 16];

extern "C" {
    fn sched_getaffinity(pid: i32, size: usize, set: *mut CpuSet) -> i32;
    fn sched_setaffinity(pid: i32, size: usize, set: *const CpuSet) -> i32;
}

/// Pins the caller to the `number`th of the CPUs that it may use, wrapping around.
fn cpu_pin(number: usize) {
    let (mut allowed, mut chosen): (CpuSet, CpuSet) = Default::default();
    let size = std::mem::size_of::<CpuSet>();
    assert_eq!(unsafe { sched_getaffinity(0, size, &mut allowed) }, 0);
    let cpus = (0..8 * size).filter(|cpu| allowed[cpu / 64] >> (cpu % 64) & 1 == 1);
    let cpu = cpus.cycle().nth(number).expect("some CPU is allowed");
    chosen[cpu / 64] = 1 << (cpu % 64);
    assert_eq!(unsafe { sched_setaffinity(0, size, &chosen) }, 0);
}

fn limits_from_arguments() -> Option<(f64, u64)> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.as_slice() {
        [] => Some((1.0, u64::MAX)),
        [seconds] => Some((seconds.parse().ok()?, u64::MAX)),
        [flag, rounds] if flag == "-n" => Some((f64::INFINITY, rounds.parse().ok()?)),
        _ => None,
    }
}

fn main() {
    let (seconds, rounds) = limits_from_arguments().unwrap_or_else(|| {
        eprintln!("rust_atomic: give a number of seconds, or -n and a number of rounds");
        std::process::exit(2)
    });
    let traffic: &Traffic = &Box::<Traffic>::default();
    let workers: [fn(&Traffic, u64); 2] = [upload, download];
    let start = &Barrier::new(workers.len());
    std::thread::scope(|scope| {
        for (number, work) in workers.into_iter().enumerate() {
            scope.spawn(move || {
                cpu_pin(number);
                start.wait();
                let (began, mut left) = (Instant::now(), rounds);
                while left > 0 && began.elapsed().as_secs_f64() < seconds {
                    work(traffic, left.min(BATCH_ROUNDS));
                    left = left.saturating_sub(BATCH_ROUNDS);
                }
            });
        }
    });
}
