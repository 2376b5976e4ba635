//! Queries that overlap on one device.

use super::SHARED;
use super::sample::Twins;

#[test]
fn threads_share_a_scene() {
    let twins = &Twins::mixed(SHARED.clone(), 20);
    std::thread::scope(|scope| {
        for thread in 0..6 {
            scope.spawn(move || twins.agree(1500 + thread));
        }
    });
}

/// A thread that waits for its tiles takes up other queries meanwhile.
#[cfg(feature = "parallel")]
#[test]
fn queries_nest_in_a_pool() {
    use rayon::prelude::*;
    let twins = Twins::mixed(SHARED.clone(), 20);
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| (0..6).into_par_iter().for_each(|task| _ = twins.agree(2100 + task)));
    }
}
