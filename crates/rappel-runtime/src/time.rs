//! Clocks.

use std::time::{Duration, UNIX_EPOCH};

exported! {
    fn rtclock() -> f64 { now().as_secs_f64() }
    fn nanoTime() -> i64 { now().as_nanos() as i64 }
    fn _mlir_ciface_nanoTime() -> i64 { nanoTime() }
}

fn now() -> Duration {
    UNIX_EPOCH.elapsed().unwrap_or_default()
}
