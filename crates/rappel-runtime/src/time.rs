//! Clocks.

use core::time::Duration;

use crate::c;

exported! {
    fn rtclock() -> f64 { now().as_secs_f64() }
    fn nanoTime() -> i64 { now().as_nanos() as i64 }
    fn _mlir_ciface_nanoTime() -> i64 { nanoTime() }
}

fn now() -> Duration {
    let mut time = c::Timespec::default();
    c::clock_gettime(c::CLOCK_REALTIME, &mut time);
    Duration::new(time.seconds as u64, time.nanoseconds as u32)
}
