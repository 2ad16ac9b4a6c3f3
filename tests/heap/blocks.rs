//! Allocates through Rust's default allocator, and prints probes as probe.h does.

#[repr(align(128))]
struct Padded(u64);

extern "C" {
    fn clock_gettime(clock: i32, time: *mut [i64; 2]) -> i32;
}

fn probe<T>(block: *const T, size: usize, alignment: usize, line: u32) {
    const CLOCK_MONOTONIC: i32 = 1;
    let mut now: [i64; 2] = [0; 2];
    unsafe { clock_gettime(CLOCK_MONOTONIC, &mut now) };
    let (pid, time): (u32, i64) = (std::process::id(), now[0] * 1_000_000_000 + now[1]);
    println!("{pid} {time} {} {size} {alignment} blocks.rs:{line}", block as usize);
}

fn main() {
    let boxed: Box<u64> = Box::new(7);
    probe(&*boxed, 8, 0, line!() - 1);
    let padded: Box<Padded> = Box::new(Padded(1));
    probe(&padded.0, 128, 128, line!() - 1);
    let zeroes: Vec<u64> = vec![0; 9];
    probe(zeroes.as_ptr(), 72, 0, line!() - 1);
    let collected: Vec<u64> = (0..5).map(|n: u64| n * n).collect();
    probe(collected.as_ptr(), 40, 0, line!() - 1);
    let shared: std::sync::Arc<u64> = std::sync::Arc::new(3);
    probe(&*shared, 24, 0, line!() - 1);
    let mut grown: Vec<u64> = Vec::new();
    grown.push(1);
    probe(grown.as_ptr(), 32, 0, line!() - 1);
}
