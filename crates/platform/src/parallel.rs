//! Loops that run in the caller's rayon pool with the `parallel` feature, and in order without it.
//!
//! Waking a pool takes some tens of microseconds, so each loop takes a `grain`: the fewest items
//! that are worth a task. A loop with fewer than two grains stays on the calling thread. So does
//! every loop where the pool has no threads: see `pool.rs`.

#[cfg(feature = "parallel")]
use rayon::prelude::*;

/// The number of threads that a loop may use.
pub fn threads() -> usize {
    #[cfg(feature = "parallel")]
    if crate::pool::has_threads() {
        return rayon::current_num_threads();
    }
    1
}

#[cfg(feature = "parallel")]
fn worth_sharing(items: usize, grain: usize) -> bool {
    items / 2 >= grain.max(1) && threads() > 1
}

/// Calls `work(scratch, index, item)` for each item. Each task makes its own `scratch`, and the
/// results must not depend on what earlier items left in it.
#[cfg_attr(not(feature = "parallel"), expect(unused_variables))]
pub fn for_each<T: Send, S>(
    items: impl IntoIterator<Item = T>,
    grain: usize,
    scratch: impl Fn() -> S + Send + Sync,
    work: impl Fn(&mut S, usize, T) + Send + Sync,
) {
    let items: Vec<T> = items.into_iter().collect();
    #[cfg(feature = "parallel")]
    if worth_sharing(items.len(), grain) {
        let tasks = items.into_par_iter().enumerate().with_min_len(grain);
        return tasks.for_each_init(scratch, |scratch, (index, item)| work(scratch, index, item));
    }
    let mut scratch = scratch();
    for (index, item) in items.into_iter().enumerate() {
        work(&mut scratch, index, item);
    }
}

/// Collects `work(index)` for each index below `count`, in order.
#[cfg_attr(not(feature = "parallel"), expect(unused_variables))]
pub fn map<T: Send>(count: usize, grain: usize, work: impl Fn(usize) -> T + Send + Sync) -> Vec<T> {
    #[cfg(feature = "parallel")]
    if worth_sharing(count, grain) {
        return (0..count).into_par_iter().with_min_len(grain).map(work).collect();
    }
    (0..count).map(work).collect()
}
