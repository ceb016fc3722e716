//! The table of `--mlir-timing`.

use std::time::{Duration, Instant};

/// The wall time of pieces of work that follow one another.
pub struct Laps {
    start: Instant,
    laps: Vec<(String, Duration)>,
}

impl Laps {
    pub fn start() -> Self {
        Self { start: Instant::now(), laps: Vec::new() }
    }

    /// Gives `work` the time since the last piece ended.
    pub fn end(&mut self, work: &str) {
        self.laps.push((work.into(), std::mem::replace(&mut self.start, Instant::now()).elapsed()));
    }

    pub fn table(&self) -> String {
        table(&self.laps)
    }
}

pub fn table(laps: &[(String, Duration)]) -> String {
    let total = ("total".into(), laps.iter().map(|(_, time)| *time).sum::<Duration>());
    let line = |(work, time): &(String, Duration)| {
        format!("{:9.4} s {:5.1}%  {work}\n", time.as_secs_f64(), 100.0 * time.div_duration_f64(total.1))
    };
    laps.iter().chain([&total]).map(line).collect()
}
