//! How much memory the calling thread asks for, whether or not it touches it.
//!
//! A test program that uses this crate gets its allocator.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static HELD: Cell<isize> = const { Cell::new(0) };
    static PEAK: Cell<isize> = const { Cell::new(0) };
    static LARGEST: Cell<isize> = const { Cell::new(0) };
}

/// The result of `work`, and the most bytes that it held at once.
pub fn peak<T>(work: impl FnOnce() -> T) -> (T, usize) {
    HELD.set(0);
    PEAK.set(0);
    (work(), PEAK.get() as usize)
}

/// The result of `work`, and the most bytes that it asked for in one piece.
pub fn largest<T>(work: impl FnOnce() -> T) -> (T, usize) {
    LARGEST.set(0);
    (work(), LARGEST.get() as usize)
}

fn count(bytes: isize) {
    LARGEST.set(LARGEST.get().max(bytes));
    HELD.set(HELD.get().saturating_add(bytes));
    PEAK.set(PEAK.get().max(HELD.get()));
}

struct Meter;

// SAFETY: the system's allocator does the work, and gets the same arguments.
unsafe impl GlobalAlloc for Meter {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promises pass on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promises pass on.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: the caller's promises pass on.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Meter = Meter;

/// On Linux a large `platform::Buffer` is mapped, past the allocator. Rust code maps with glibc's
/// `mmap64`, so this takes that name. A mapping counts until the end of the measure.
#[cfg(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64"))]
mod mappings {
    unsafe extern "C" {
        fn mmap(at: *mut u8, len: usize, access: i32, flags: i32, file: i32, from: i64) -> *mut u8;
    }

    #[unsafe(no_mangle)]
    unsafe extern "C" fn mmap64(
        at: *mut u8,
        len: usize,
        access: i32,
        flags: i32,
        file: i32,
        from: i64,
    ) -> *mut u8 {
        super::count(len.try_into().unwrap_or(isize::MAX));
        // SAFETY: with 64-bit pointers the two are one function, and the caller's promises pass on.
        unsafe { mmap(at, len, access, flags, file, from) }
    }
}
