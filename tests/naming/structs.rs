//! Ways in which Rust code reaches a field through a reference, each with the name it should get.

use std::ffi::CString;
use std::mem::ManuallyDrop;
use std::os::raw::c_char;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

#[allow(improper_ctypes)]
extern "C" {
    fn probe_start() -> *mut Traffic;
    fn probe_begin(expected: *const c_char);
    fn probe_end();
}

#[derive(Default)]
struct Lane(u64, AtomicU32);

#[derive(Default)]
struct Traffic {
    flag: u8,
    uploads: AtomicU64,
    total: u64,
    lanes: [Lane; 4],
    lock: Mutex<u32>,
}

#[inline(never)]
fn upload(traffic: &Traffic) {
    traffic.uploads.fetch_add(1, Ordering::Relaxed);
}

#[inline(never)]
fn add(traffic: &mut Traffic) {
    traffic.total += 1;
}

#[inline(never)]
fn raise(traffic: &mut Traffic) {
    traffic.flag = 1;
}

#[inline(never)]
fn in_lane(traffic: &Traffic, lane: usize) {
    traffic.lanes[lane].1.store(1, Ordering::Relaxed);
}

#[inline(never)]
fn in_slice(lanes: &mut [Lane], lane: usize) {
    lanes[lane].0 += 1;
}

#[inline(never)]
fn locking(traffic: &Traffic) {
    std::mem::forget(traffic.lock.try_lock());
}

#[inline(never)]
fn in_vec(lanes: &Vec<Lane>, lane: usize) {
    lanes[lane].1.store(1, Ordering::Relaxed);
}

#[inline(never)]
fn in_box(traffic: &Box<Traffic>) {
    traffic.uploads.fetch_add(1, Ordering::Relaxed);
}

#[inline(never)]
fn in_arc(traffic: &Arc<Traffic>) {
    traffic.uploads.fetch_add(1, Ordering::Relaxed);
}

#[inline(never)]
fn in_arc_slice(lanes: &Arc<[Lane]>, lane: usize) {
    lanes[lane].1.store(1, Ordering::Relaxed);
}

#[inline(never)]
fn in_mutex(lane: &Mutex<Lane>) {
    let mut guard = ManuallyDrop::new(lane.lock().unwrap());
    guard.0 += 1;
}

/// Keeps a value unknown to the optimizer.
fn hidden<T>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&*ManuallyDrop::new(value)) }
}

fn probe(expected: &str, action: impl FnOnce()) {
    let expected = CString::new(expected).unwrap();
    unsafe { probe_begin(expected.as_ptr()) };
    action();
    unsafe { probe_end() };
}

fn main() {
    let traffic: &mut Traffic = unsafe { &mut *probe_start() };
    *traffic = Traffic::default();
    probe("Traffic.uploads", || upload(hidden(traffic)));
    probe("Traffic.total", || add(hidden(traffic)));
    probe("Traffic.flag", || raise(hidden(traffic)));
    probe("Traffic.lanes[].1", || in_lane(traffic, hidden(2)));
    probe("Traffic.lock", || locking(hidden(traffic)));
    let lanes: &mut [Lane] = unsafe { std::slice::from_raw_parts_mut(probe_start().cast(), 4) };
    probe("Lane[].0", || in_slice(hidden(lanes), hidden(2)));

    // Containers are made around the probe's zeroed pages, and so are never dropped.
    let vec = ManuallyDrop::new(unsafe { Vec::from_raw_parts(probe_start().cast(), 4, 4) });
    probe("Lane[].1", || in_vec(hidden(&vec), hidden(2)));
    let boxed = ManuallyDrop::new(unsafe { Box::from_raw(probe_start()) });
    probe("Traffic.uploads", || in_box(hidden(&boxed)));
    let after_counts = || unsafe { probe_start().cast::<usize>().add(2) };
    let arc = ManuallyDrop::new(unsafe { Arc::from_raw(after_counts().cast()) });
    probe("Arc<Traffic>.data.uploads", || in_arc(hidden(&arc)));
    let slice = std::ptr::slice_from_raw_parts(after_counts().cast(), 4);
    let arc = ManuallyDrop::new(unsafe { Arc::from_raw(slice) });
    probe("Arc<[Lane]>.data[].1", || in_arc_slice(hidden(&arc), hidden(2)));
    let mutex: &Mutex<Lane> = unsafe { &*probe_start().cast() };
    probe("std::Mutex<Lane>.0", || in_mutex(hidden(mutex)));
}
