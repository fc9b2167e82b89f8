//! Damaged messages and cells never cause a panic, or an allocation that their length doesn't explain.
#![cfg(test)]
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use phe_cloud::testing::damage;
use rand::SeedableRng;
use rand::rngs::StdRng;

static LARGEST: AtomicUsize = AtomicUsize::new(0);

struct Meter;

// SAFETY: the system's allocator does the work, and gets the same arguments.
unsafe impl GlobalAlloc for Meter {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST.fetch_max(layout.size(), Relaxed);
        // SAFETY: the caller's promises pass on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises pass on.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Meter = Meter;

/// One test, because the allocator is shared.
#[test]
fn damaged_bytes_give_an_error_or_a_value_in_little_memory() {
    let rng = &mut StdRng::seed_from_u64(1);
    for line in include_str!("layouts.hex").lines() {
        let (name, input) = line.split_once(' ').unwrap();
        let input = hex::decode(input).unwrap();
        // This also builds the curves' tables, once.
        assert!(phe_cloud::fuzz::decode(&input), "{name}");
        let (choice, honest) = input.split_at(1);
        for bytes in damage::damaged(honest, 256, rng) {
            let input = [choice, &bytes].concat();
            LARGEST.store(0, Relaxed);
            let valid = phe_cloud::fuzz::decode(&input);
            let largest = LARGEST.load(Relaxed);
            assert!(largest <= 16 << 10, "{name} took {largest} bytes for {bytes:x?}");
            let cut_or_extended = honest.starts_with(&bytes) || bytes.starts_with(honest);
            assert!(!(valid && cut_or_extended) || bytes == honest, "{name}: {bytes:x?}");
        }
    }
}
