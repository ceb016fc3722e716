//! Random programs must give the same checksum through this back end as through LLVM's. They call their functions
//! through a table, which is filled from either and from both in turn, so the two must agree on the convention too.
//!
//! `SEEDS=0..5000` picks the programs. Without a libLLVM they are compiled and run, but compared with nothing.

mod edges;
mod operations;
mod program;
mod types;
mod vectors;

use std::ffi::c_void;
use std::ops::Range;
use std::sync::mpsc;

use rappel_codegen::{CodeSink, Processor, Settings};
use rappel_exec::{Code, Error, Jit, JitOptions};
use rappel_llvm::{Context, Function, Module, Sink, Target, TextSink, Triple};
use types::Family;

const QUICK_SEEDS: Range<u64> = 0..24;

#[test]
fn scalars_and_aggregates() {
    check(Family::Scalars);
}

#[test]
fn intrinsics() {
    check(Family::Intrinsics);
}

#[test]
fn wide_integers() {
    check(Family::Wide);
}

#[test]
fn all_floats() {
    check(Family::Floats);
}

#[test]
fn vectors() {
    check(Family::Vectors);
}

/// A fourth `half` of a result goes through memory, and a vector of one takes 16 bytes of the stack.
#[test]
fn short_floats_in_calls() {
    let seeds = [(Family::Floats, 3566), (Family::Vectors, 4908)];
    let seeds = seeds.into_iter().filter(|_| rappel_codegen::supports(&Triple::host()));
    assert_eq!(seeds.filter_map(|(family, seed)| fault(family, seed)).collect::<Vec<_>>(), [""; 0]);
}

fn check(family: Family) {
    if !rappel_codegen::supports(&Triple::host()) {
        return;
    }
    let seeds = range_from("SEEDS").unwrap_or(QUICK_SEEDS);
    let faults: Vec<_> = seeds.filter_map(|seed| fault(family, seed)).take(10).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn range_from(variable: &str) -> Option<Range<u64>> {
    let text = std::env::var(variable).ok()?;
    let (first, end) = text.split_once("..").expect("a range is FIRST..END");
    Some(first.parse().unwrap()..end.parse().unwrap())
}

/// The program is kept if it goes wrong, even by a crash.
fn fault(family: Family, seed: u64) -> Option<String> {
    let llvm = &Context::new(Target::of(Triple::host()));
    let functions = program::generate(llvm, family, seed);
    let text = output(llvm, &functions, TextSink::default()).unwrap();
    let kept = format!("{}/{family:?}-{seed}.ll", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&kept, &text).unwrap();
    let fault = compare(llvm, &functions, &text, processor(seed)).err();
    if fault.is_none() {
        std::fs::remove_file(&kept).unwrap();
    }
    fault.map(|fault| format!("{kept} for {}: {fault}", processor(seed)))
}

fn processor(seed: u64) -> &'static str {
    let own = Processor::named("native").unwrap().features;
    match seed % 4 {
        1 | 3 if own.v3 => "x86-64-v3",
        2 if own.v2 => "x86-64-v2",
        _ => "x86-64",
    }
}

/// The code of this back end, and LLVM's if there is one.
fn load(llvm: &Context, functions: &[Function], text: &[u8], cpu: &str) -> Result<(Jit, Option<Jit>), String> {
    let options = JitOptions { cpu: Some(cpu.into()), ..JitOptions::default() };
    let (loader, images) = mpsc::channel();
    let settings = Settings { processor: Processor::named(cpu).unwrap(), defers: false, loader: Some(loader) };
    output(llvm, functions, CodeSink::new(settings))?;
    let ours = Jit::new(Code::Own(Box::new(images.recv().unwrap())), &options).map_err(|error| error.to_string())?;
    let theirs = match rappel_exec::Module::parse(text) {
        Err(Error::NoLlvm(_)) => None,
        module => Some(module.and_then(|module| Jit::new(module, &options)).map_err(|error| error.to_string())?),
    };
    Ok((ours, theirs))
}

fn compare(llvm: &Context, functions: &[Function], text: &[u8], cpu: &str) -> Result<(), String> {
    let (ours, theirs) = load(llvm, functions, text, cpu)?;
    let (count, theirs) = (functions.len(), theirs.as_ref().unwrap_or(&ours));
    let expected = run(count, |_| theirs);
    let alone = (0..count).map(|only| (format!("`f{only}` alone"), 1 << only));
    for (which, chosen) in alone.chain([("all".into(), usize::MAX)]) {
        if run(count, |index| if chosen >> index & 1 == 1 { &ours } else { theirs }) != expected {
            return Err(format!("another checksum with {which} from this back end"));
        }
    }
    Ok(())
}

fn output(llvm: &Context, functions: &[Function], mut sink: impl Sink) -> Result<Vec<u8>, String> {
    functions.iter().try_for_each(|function| sink.function(llvm, function)).map_err(|refusal| refusal.reason)?;
    let module = Module::merge(llvm, &[], &mut sink).map_err(|refusal| refusal.reason)?;
    let (parts, mut out) = (vec![sink.take()], Vec::new());
    sink.finish(llvm, &module, parts, &mut out).map_err(|error| error.to_string())?;
    Ok(out)
}

/// The table starts with the checksum. The last function is the entry.
fn run<'a>(count: usize, source: impl Fn(usize) -> &'a Jit) -> [usize; 3] {
    let addresses = (0..count).map(|index| source(index).address(&format!("f{index}")).unwrap());
    let mut table: Vec<*const c_void> = std::iter::once(std::ptr::null()).chain(addresses).collect();
    // SAFETY: this is the entry's type, and the programs are well defined.
    let entry: extern "C" fn(*mut *const c_void, u64) = unsafe { std::mem::transmute(table[count]) };
    [0, 0x9E37_79B9_7F4A_7C15, u64::MAX / 3].map(|input| {
        entry(table.as_mut_ptr(), input);
        table[0] as usize
    })
}
