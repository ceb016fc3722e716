//! Looking on while a file is compiled: the time of each stage, and the module after it.
//!
//! No module ever exists between the stages, since each function goes through them all on its own. So the bodies are
//! copied as they pass, and put together afterwards.

use std::mem::{replace, take};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rappel_core::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Stage {
    Parse,
    Verify,
    Prepare,
    Lower,
    Export,
    Write,
    Llvm,
    Link,
}

impl Stage {
    pub const ALL: [Self; 8] =
        [Self::Parse, Self::Verify, Self::Prepare, Self::Lower, Self::Export, Self::Write, Self::Llvm, Self::Link];
    /// Those that give MLIR.
    pub const DUMPED: [Self; 3] = [Self::Parse, Self::Prepare, Self::Lower];

    pub fn name(self) -> &'static str {
        ["parse", "verify", "prepare", "lower", "export", "write", "llvm", "link"][self as usize]
    }
}

pub struct Watch {
    dumped: Vec<Stage>,
    seen: Mutex<Seen>,
}

type Times = [Duration; Stage::ALL.len()];

struct Seen {
    lap_start: Instant,
    wall: Times,
    /// What all threads together have spent since the lap began.
    busy: Times,
    /// By the stage and the item.
    bodies: HashMap<(Stage, Op), Body>,
    modules: HashMap<Stage, Module>,
}

impl Watch {
    /// Starts the clock.
    pub fn new(dumped: Vec<Stage>) -> Self {
        let seen =
            Seen { lap_start: Instant::now(), wall: default(), busy: default(), bodies: default(), modules: default() };
        Self { dumped, seen: Mutex::new(seen) }
    }

    pub fn dumps(&self, stage: Stage) -> bool {
        self.dumped.contains(&stage)
    }

    /// Gives the stage the time since the last lap.
    pub fn lap(&self, stage: Stage) {
        let mut seen = self.seen();
        let time = seen.end_lap();
        seen.wall[stage as usize] += time;
    }

    /// Ends a stage that has made a whole module.
    pub fn made(&self, ctx: &Context, stage: Stage, module: &Module) {
        self.lap(stage);
        if self.dumps(stage)
            && let Ok((copy, _)) = rappel_passes::manager::map_bodies(ctx, module, || (), |(), _| Ok(()))
        {
            self.seen().modules.insert(stage, copy);
        }
    }

    /// One thread has taken these items through the stage.
    pub fn passed(&self, stage: Stage, time: Duration, items: &[Op], bodies: &[Body]) {
        let mut seen = self.seen();
        seen.busy[stage as usize] += time;
        if self.dumps(stage) {
            seen.bodies.extend(items.iter().zip(bodies).map(|(&item, body)| ((stage, item), body.clone())));
        }
    }

    /// The threads are done. Their wall time is shared among the stages as their work was, and each stage that all
    /// the items have passed gets its module.
    pub fn gather(&self, module: &Module, items: &[Op]) {
        let mut seen = self.seen();
        let (time, busy, mut bodies) = (seen.end_lap(), take(&mut seen.busy), take(&mut seen.bodies));
        let total = busy.iter().sum::<Duration>().max(Duration::from_nanos(1));
        seen.wall.iter_mut().zip(busy).for_each(|(wall, busy)| *wall += time.mul_f64(busy.div_duration_f64(total)));
        seen.modules.clear();
        for &stage in &self.dumped {
            let mut whole = module.emptied();
            if items.iter().all(|&item| bodies.remove(&(stage, item)).map(|body| whole.push(body)).is_some()) {
                seen.modules.insert(stage, whole);
            }
        }
    }

    /// Adds a symbol that lowering has asked for.
    pub fn requested(&self, symbol: &Body) {
        if let Some(lowered) = self.seen().modules.get_mut(&Stage::Lower) {
            lowered.push(symbol.clone());
        }
    }

    /// The module after the stage, if that is dumped and has succeeded.
    pub fn take_module(&self, stage: Stage) -> Option<Module> {
        self.seen().modules.remove(&stage)
    }

    /// The wall time of each stage that has run.
    pub fn times(&self) -> impl Iterator<Item = (Stage, Duration)> {
        Stage::ALL.into_iter().zip(self.seen().wall).filter(|(_, time)| !time.is_zero())
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Seen {
    fn end_lap(&mut self) -> Duration {
        replace(&mut self.lap_start, Instant::now()).elapsed()
    }
}
