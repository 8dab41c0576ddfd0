//! Waits on several requests at once.

use rayon::prelude::*;

/// `work` on each item, up to `width` at a time, with the results in order.
pub(crate) fn map_in_parallel<T: Sync, R: Send>(
    items: &[T],
    width: usize,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let threads = width.min(items.len());
    // The threads only wait on the network, so the global pool, sized by processors, is too narrow.
    if threads > 1
        && let Ok(pool) = rayon::ThreadPoolBuilder::new().num_threads(threads).build()
    {
        return pool.install(|| items.par_iter().with_max_len(1).map(&work).collect());
    }
    items.iter().map(work).collect()
}
