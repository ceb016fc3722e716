//! Modules that come and go, and call one another.

use std::sync::{Arc, Mutex, OnceLock, mpsc};

use rappel::session::{Tensor, View};
use rappel::{Compiler, Session};

use super::*;

fn constant(name: &str, value: i32) -> String {
    format!("func.func @{name}() -> i32 {{ %n = arith.constant {value} : i32  return %n : i32 }}")
}

fn successor(name: &str, of: &str) -> String {
    format!(
        "func.func private @{of}() -> i32
         func.func @{name}() -> i32 {{
           %n = call @{of}() : () -> i32
           %one = arith.constant 1 : i32
           %next = arith.addi %n, %one : i32
           return %next : i32
         }}"
    )
}

fn value_of(program: &Program, name: &str) -> i32 {
    typed::<(), i32>(program, name).call(()).unwrap()
}

#[test]
fn a_module_keeps_the_definitions_that_were_the_latest() {
    let ([own, llvm], session) = (&both(), Session::new());
    let first = add(&session, &constant("n", 10), llvm);
    let early = add(&session, &successor("f", "n"), own);
    let second = add(&session, &constant("n", 20), own);
    let late = add(&session, &successor("f", "n"), llvm);
    drop(second);
    let restored = add(&session, &successor("f", "n"), own);
    drop(first);
    assert_eq!([&early, &late, &restored].map(|program| value_of(program, "f")), [11, 21, 11]);
    let _private = add(&session, &constant("n", 30).replace("func.func", "func.func private"), own);
    for options in [own, llvm] {
        let error = assert_fails(session.add_source("in.mlir", successor("f", "n"), options), "nothing defines `n`");
        assert_eq!(error.position(), Some((1, 1)));
    }
}

#[test]
fn a_declaration_is_checked_against_an_earlier_definition() {
    let earlier = "memref.global constant @table : memref<2xi32> = dense<[5, 6]>
        func.func @square(%t: tensor<?xi32> {bufferization.writable = true}) -> tensor<?xi32> {
          %r = arith.muli %t, %t : tensor<?xi32>
          return %r : tensor<?xi32>
        }";
    let session = Session::new();
    let _earlier = add(&session, &format!("{earlier}\n{}", constant("n", 1)), &both()[1]);
    let declare = |text: &str| session.add_source("in.mlir", text, &both()[0]);
    assert_fails(declare("func.func private @n() -> i64"), "an earlier module defines it as `() -> i32`");
    assert_fails(declare("llvm.func @n() -> f32"), "an earlier module defines it as `() -> i32`");
    assert_fails(declare("memref.global constant @table : memref<3xi32>"), "defines it as `memref<2xi32>`");
    assert_fails(declare("memref.global @table : memref<2xi32>"), "defines it as a constant");
    assert_fails(declare("func.func private @square(tensor<?xi32>) -> tensor<?xi32>"), "writes argument #0");
    let later = r#"llvm.func @n() -> i32
        memref.global constant @table : memref<2xi32>
        func.func private @square(tensor<?xi32> {bufferization.access = "read-write"}) -> tensor<?xi32>
        func.func @f(%t: tensor<?xi32>) -> (tensor<?xi32>, memref<2xi32>) {
          %r = call @square(%t) : (tensor<?xi32>) -> tensor<?xi32>
          %table = memref.get_global @table : memref<2xi32>
          return %r, %table : tensor<?xi32>, memref<2xi32>
        }"#;
    let (f, data) = (typed::<View<i32>, (Tensor<i32>, Tensor<i32>)>(&declare(later).unwrap(), "f"), [2, 3]);
    let (squares, table) = f.call(data[..].into()).unwrap();
    assert_eq!([&*squares, &*table, &data], [[4, 9], [5, 6], [2, 3]]);
}

#[test]
fn a_module_is_constructed_after_what_it_needs_and_lasts_while_it_is_used() {
    let module = |id: i32, rest: &str| {
        let structor = |name: &str, event: i32| {
            format!(
                "llvm.mlir.global_{name}s {name}s = [@{name}], priorities = [0 : i32], data = [#llvm.zero]
                 llvm.func internal @{name}() {{
                   %event = llvm.mlir.constant({event} : i32) : i32
                   llvm.call @note(%event) : (i32) -> ()
                   llvm.return
                 }}"
            )
        };
        format!("llvm.func @note(i32)\n{}\n{}\n{rest}", structor("ctor", id), structor("dtor", -id))
    };
    for options in both() {
        let (session, events) = (Session::new(), Arc::new(Mutex::new(Vec::new())));
        let (own, seen) = (events.clone(), || events.lock().unwrap().clone());
        session.define("note", move |event: i32| own.lock().unwrap().push(event));
        let programs = [module(1, &constant("n", 1)), module(2, &successor("f", "n"))];
        let programs = programs.map(|text| add(&session, &text, &options));
        assert!(seen().is_empty());
        let f = typed::<(), i32>(&programs[1], "f");
        drop((programs, session));
        assert_eq!((f.call(()).unwrap(), seen()), (2, vec![1, 2]));
        drop(f);
        assert_eq!(seen(), [1, 2, -2, -1]);
    }
}

#[test]
fn a_long_chain_of_modules_takes_no_stack_to_construct_or_to_drop() {
    let work = || {
        let (session, options) = (Session::new(), Options::default());
        let mut last = add(&session, &constant("f0", 0), &options);
        for n in 1..=600 {
            last = add(&session, &successor(&format!("f{n}"), &format!("f{}", n - 1)), &options);
        }
        value_of(&last, "f600")
    };
    assert_eq!(std::thread::Builder::new().stack_size(128 << 10).spawn(work).unwrap().join().unwrap(), 600);
}

#[test]
fn each_text_may_give_a_struct_its_own_meaning() {
    let session = Session::new();
    for field in ["i32", "f64"] {
        let text = format!(r#"llvm.mlir.global internal @g(#llvm.zero) : !llvm.struct<"S", ({field})>"#);
        assert_eq!(value_of(&add(&session, &format!("{text}\n{}", constant("n", 1)), &both()[0]), "n"), 1);
    }
}

#[test]
fn files_built_modules_and_large_texts_join_one_session() {
    let (session, options, compiler) = (Session::new(), Options::default(), Compiler::new());
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, (0..600).map(|n| constant(&format!("n{n}"), n) + "\n").collect::<String>()).unwrap();
    let _large = session.add_file(&file, &options).unwrap();
    let module = compiler.parse("in.mlir", successor("f", "n599")).unwrap();
    let program = session.add(&compiler, &module, &options).unwrap();
    drop((module, compiler));
    assert_eq!(value_of(&program, "f"), 600);
}

#[test]
fn a_name_that_is_no_utf8_stays_within_its_module() {
    let text = constant(r#""\FF""#, 1) + &constant("n", 2);
    for options in both() {
        let program = add(&Session::new(), &text, &options);
        assert_eq!((program.functions().count(), value_of(&program, "n")), (1, 2));
    }
}

#[test]
fn dropping_a_program_runs_its_exit_handlers() {
    let text = "llvm.func @__cxa_atexit(!llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
        llvm.mlir.global external hidden @__dso_handle() : i8
        llvm.func internal @mark(%flag: !llvm.ptr) {
          %seven = llvm.mlir.constant(7 : i32) : i32
          llvm.store %seven, %flag : i32, !llvm.ptr
          llvm.return
        }
        func.func @arrange(%address: i64) {
          %flag = llvm.inttoptr %address : i64 to !llvm.ptr
          %mark = llvm.mlir.addressof @mark : !llvm.ptr
          %owner = llvm.mlir.addressof @__dso_handle : !llvm.ptr
          %0 = llvm.call @__cxa_atexit(%mark, %flag, %owner) : (!llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
          return
        }";
    for options in both() {
        let (program, flag) = (add(&Session::new(), text, &options), std::cell::Cell::new(0));
        typed::<i64, ()>(&program, "arrange").call(flag.as_ptr() as i64).unwrap();
        assert_eq!(flag.get(), 0);
        drop(program);
        assert_eq!(flag.get(), 7);
    }
}

#[test]
fn a_constructor_may_have_the_host_look_up_a_function_of_its_module() {
    let text = "llvm.func @host()
        llvm.mlir.global_ctors ctors = [@start], priorities = [0 : i32], data = [#llvm.zero]
        llvm.func @start() { llvm.call @host() : () -> ()  llvm.return }";
    static PROGRAM: OnceLock<Program> = OnceLock::new();
    let (session, (told, heard)) = (Session::new(), mpsc::channel());
    session.define("host", move || told.send(value_of(PROGRAM.wait(), "n")));
    let program = PROGRAM.get_or_init(|| add(&session, &format!("{text}\n{}", constant("n", 7)), &both()[0]));
    assert_eq!((value_of(program, "n"), Vec::from_iter(heard.try_iter())), (7, vec![7]));
}

#[test]
fn an_exit_handler_may_fail_when_its_program_is_dropped() {
    let text = "llvm.func @host()
        llvm.func @atexit(!llvm.ptr) -> i32
        llvm.func internal @end() { llvm.call @host() : () -> ()  llvm.return }
        func.func @arrange() {
          %end = llvm.mlir.addressof @end : !llvm.ptr
          %0 = llvm.call @atexit(%end) : (!llvm.ptr) -> i32
          %1 = llvm.call @atexit(%end) : (!llvm.ptr) -> i32
          return
        }";
    for options in both() {
        let (session, (told, heard)) = (Session::new(), mpsc::channel::<()>());
        drop(heard);
        session.define("host", move || told.send(()));
        typed::<(), ()>(&add(&session, text, &options), "arrange").call(()).unwrap();
    }
}
