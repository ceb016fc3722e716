//! Programs that Rappel's own back end compiles.
#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

use std::fs;
use std::process::Command;

use rappel::{Backend, Compiler, Number, Options};

use crate::{assert_fails, call, jit};

fn own() -> Options {
    let mut options = Options::default();
    options.backend = Backend::Rappel;
    options
}

const COUNTER: &str = "llvm.mlir.global internal thread_local @count(40 : i32) : i32
func.func @next() -> i32 {
  %place = llvm.mlir.addressof @count : !llvm.ptr
  %old = llvm.load %place : !llvm.ptr -> i32
  %one = arith.constant 1 : i32
  %new = arith.addi %old, %one : i32
  llvm.store %new, %place : i32, !llvm.ptr
  return %new : i32
}";

#[test]
fn modules_come_and_go_with_their_thread_locals() {
    let lasting = jit(COUNTER, &own());
    for round in 0..5 {
        assert_eq!(call(&jit(COUNTER, &own()), "next", &mut []).unwrap(), [Number::I32(41)]);
        assert_eq!(call(&lasting, "next", &mut []).unwrap(), [Number::I32(41 + round)]);
    }
}

#[test]
fn code_cannot_be_written_and_data_cannot_be_run() {
    let text = "llvm.mlir.global constant @fixed(1 : i32) : i32
        llvm.mlir.global @free(1 : i32) : i32
        func.func @places() -> (i64, i64, i64) {
          %code = llvm.mlir.addressof @nothing : !llvm.ptr
          %fixed = llvm.mlir.addressof @fixed : !llvm.ptr
          %free = llvm.mlir.addressof @free : !llvm.ptr
          %0 = llvm.ptrtoint %code : !llvm.ptr to i64
          %1 = llvm.ptrtoint %fixed : !llvm.ptr to i64
          %2 = llvm.ptrtoint %free : !llvm.ptr to i64
          return %0, %1, %2 : i64, i64, i64
        }
        llvm.func @nothing() { llvm.return }";
    let program = jit(text, &own());
    let (places, maps) = (call(&program, "places", &mut []).unwrap(), fs::read_to_string("/proc/self/maps").unwrap());
    let access = |place: &Number| {
        let &Number::I64(address) = place else { return None };
        maps.lines().find_map(|line| {
            let fields: Vec<_> = line.splitn(4, ['-', ' ']).take(2).collect();
            let [start, end] = [fields[0], fields[1]].map(|field| u64::from_str_radix(field, 16).unwrap());
            (start..end).contains(&(address as u64)).then(|| line.split(' ').nth(1))?
        })
    };
    assert_eq!(places.iter().map(access).collect::<Vec<_>>(), [Some("r-xp"), Some("r--p"), Some("rw-p")]);
}

#[test]
fn every_missing_symbol_is_named() {
    let text = "func.func private @lost()  func.func private @gone()  func.func private @unused()
        func.func @f() { call @lost() : () -> ()  call @gone() : () -> ()  return }";
    let compiler = Compiler::new();
    let error = assert_fails(compiler.jit(&compiler.parse("in.mlir", text).unwrap(), &own()), "`gone`, `lost`");
    assert!(!error.message().contains("unused"));
}

#[test]
fn an_object_is_the_same_on_any_number_of_threads() {
    let function = |n: usize| {
        format!(
            "func.func @f{n}(%x: i32) -> i32 {{
              vector.print str \"{}\"
              %m = memref.alloc() : memref<{n}xi32>
              %y = arith.muli %x, %x : i32
              %z = func.call @f{}(%y) : (i32) -> i32
              return %z : i32
            }}\n",
            n % 7,
            n * 13 % 300
        )
    };
    let input = tempfile::NamedTempFile::new().unwrap();
    fs::write(&input, (0..300).map(function).collect::<String>()).unwrap();
    let [one, others @ ..] = ["1", "2", "5"].map(|threads| {
        let flags = ["compile", "--backend=rappel", "--emit=obj", "-g", "--threads", threads];
        Command::new(env!("CARGO_BIN_EXE_rappel")).args(flags).arg(input.path()).output().unwrap().stdout
    });
    assert!(one.starts_with(b"\x7FELF") && others.iter().all(|other| *other == one));
}
