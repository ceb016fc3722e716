//! Times adding a ten-line function to a session and calling it, beside MLIR's execution engine, and watches the memory
//! while modules come and go. Each function has a name and a constant of its own, and each result is checked.
//!
//!     cargo run --release -p session-benchmark
//!
//! The comparison needs `cc`, and MLIR 22's libraries and headers in `MLIR_PREFIX` or else /usr/lib/llvm-22.

use std::error::Error;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rappel::session::View;
use rappel::{Level, Options, Session};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The contestants take turns, so that a change in the machine's load bears on all.
const ROUNDS: usize = 10;
const ARGUMENT: i64 = 10;
const SUM_OF_SQUARES: i64 = 285;

const FIRST: &str = "func.func @first(%a: memref<?xf32>, %b: memref<?xf32>, %c: memref<?xf32>) -> f32 {
  %x = affine.load %a[0] : memref<?xf32>
  return %x : f32
}";

fn main() -> Result<()> {
    let (session, mut numbers) = (Session::new(), 0..);
    let [plain, optimised] = [Level::O0, Level::O2].map(|level| {
        let mut options = Options::default();
        options.level = Some(level);
        options
    });
    println!("first function of the process: {:.0?}", add_and_call(&session, &plain, 0)?);

    let mut resident = Vec::new();
    for count in [1_000, 10_000] {
        numbers.by_ref().take(count).try_for_each(|number| add_and_call(&session, &plain, number).map(drop))?;
        resident.push(resident_memory()?);
    }
    println!("resident memory after 1,000 modules: {}, and after 10,000 more: {}", resident[0], resident[1]);
    println!("a call with three views: {:.0?}", call_with_views(&session)?);

    let (mut upstream, mut times) = (Upstream::start()?, [const { Vec::new() }; 3]);
    for _ in 0..ROUNDS {
        for number in numbers.by_ref().take(300) {
            times[0].push(add_and_call(&session, &plain, number)?);
        }
        for number in numbers.by_ref().take(20) {
            times[1].push(add_and_call(&session, &optimised, number)?);
        }
        for number in numbers.by_ref().take(20) {
            times[2].push(upstream.add_and_call(number)?);
        }
    }
    times.iter_mut().for_each(|times| times.sort());
    let median = |times: &[Duration]| times[times.len() / 2];
    println!("\n| text to result | median | 90th percentile | times faster |\n| --- | --- | --- | --- |");
    for (name, own) in ["session", "session, `-O2`", "MLIR's execution engine, `-O0`"].iter().zip(&times) {
        let ratio = median(&times[2]).div_duration_f64(median(own));
        println!("| {name} | {:.1?} | {:.1?} | {ratio:.1} |", median(own), own[own.len() * 9 / 10]);
    }
    Ok(())
}

/// Its text and its name.
fn function(number: i64) -> (String, String) {
    (include_str!("function.mlir").replace("NUMBER", &number.to_string()), format!("sum_{number}"))
}

/// For neither contestant does the time to drop the code count.
fn add_and_call(session: &Session, options: &Options, number: i64) -> Result<Duration> {
    let ((text, name), start) = (function(number), Instant::now());
    let program = session.add_source("function.mlir", text, options)?;
    // SAFETY: the function only computes.
    let result = unsafe { program.typed::<i64, i64>(&name) }?.call(ARGUMENT)?;
    let time = start.elapsed();
    assert_eq!(result, number + SUM_OF_SQUARES);
    Ok(time)
}

fn call_with_views(session: &Session) -> Result<Duration> {
    const CALLS: u32 = 10_000;
    type Three<'a> = (View<'a, f32>, View<'a, f32>, View<'a, f32>);
    let (program, data) = (session.add_source("first.mlir", FIRST, &Options::default())?, &[1.0; 4][..]);
    // SAFETY: it reads the first element, which is there.
    let first = unsafe { program.typed::<Three, f32>("first") }?;
    let time = |_| {
        let start = Instant::now();
        (0..CALLS).for_each(|_| assert_eq!(first.call((data.into(), data.into(), data.into())).ok(), Some(1.0)));
        start.elapsed() / CALLS
    };
    Ok((0..ROUNDS).map(time).min().unwrap_or_default())
}

fn resident_memory() -> Result<String> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    Ok(status.lines().find_map(|line| line.strip_prefix("VmRSS:")).ok_or("no VmRSS")?.trim().into())
}

/// The process of upstream.c, which ends when its input does.
struct Upstream(Child);

impl Upstream {
    fn start() -> Result<Self> {
        const LIBRARIES: &str =
            "MLIRCAPIExecutionEngine MLIRCAPIRegisterEverything MLIRCAPIIR MLIRExecutionEngineShared";
        let (prefix, folder) =
            (std::env::var("MLIR_PREFIX").unwrap_or("/usr/lib/llvm-22".into()), tempfile::tempdir()?);
        let (source, program) = (folder.path().join("upstream.c"), folder.path().join("upstream"));
        std::fs::write(&source, include_str!("upstream.c"))?;
        let paths = [format!("-I{prefix}/include"), format!("-L{prefix}/lib"), format!("-Wl,-rpath,{prefix}/lib")];
        let libraries = LIBRARIES.split(' ').chain(["MLIR", "LLVM", "stdc++", "m"]).map(|name| format!("-l{name}"));
        if !Command::new("cc")
            .args(["-O2", "-o"])
            .args([&program, &source])
            .args(paths)
            .args(libraries)
            .status()?
            .success()
        {
            return Err(
                "cannot build against MLIR; on Debian or Ubuntu: apt-get install libmlir-22-dev llvm-22-dev".into()
            );
        }
        Ok(Self(Command::new(program).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?))
    }

    fn add_and_call(&mut self, number: i64) -> Result<Duration> {
        let ((text, name), mut answer) = (function(number), String::new());
        let (input, output) = self.0.stdin.as_mut().zip(self.0.stdout.as_mut()).ok_or("no pipes")?;
        input.write_all(format!("{}\n{name}\n{ARGUMENT}\n", text.replace('\n', " ")).as_bytes())?;
        BufReader::new(output).read_line(&mut answer)?;
        let (result, time) = answer.trim().split_once(' ').ok_or("MLIR has failed")?;
        assert_eq!(result.parse(), Ok(number + SUM_OF_SQUARES));
        Ok(Duration::from_nanos(time.parse()?))
    }
}
