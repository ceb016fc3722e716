//! The rewriter, `Build`, and what declarations say of their ops.

use rappel::build::IntOp;
use rappel::declare::{Aliasing, Effects, Runs};
use rappel::dialects::{arith, cf, func, llvm, memref, scf, vector};
use rappel::ir::{Callee, ValueMap};
use rappel::prelude::*;
use rappel::{Builder, Compiler, Number, Options};

/// The module after `edit`, which must leave it valid.
fn rewritten(text: &str, edit: impl FnOnce(&mut Rewriter)) -> String {
    let compiler = Compiler::new();
    let mut module = compiler.parse("test.mlir", text).unwrap();
    edit(&mut Rewriter::new(compiler.context(), &mut module.top));
    compiler.print(&module).unwrap()
}

fn first<'o, O: rappel::declare::Declared<'o>>(rw: &Rewriter) -> Op {
    rw.all::<O>()[0]
}

const LOOP: &str = "func.func @f(%m: memref<?xi32>, %n: index, %a: i32, %p: !llvm.ptr) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%s = %a) -> i32 {
    %t = memref.alloca() : memref<2xi32>
    %view = memref.cast %m : memref<?xi32> to memref<4xi32>
    %x = memref.load %view[%i] : memref<4xi32>
    %q = arith.divsi %x, %a : i32
    %next = arith.addi %s, %q : i32
    scf.yield %next : i32
  }
  %v = llvm.load volatile %p : !llvm.ptr -> i32
  %r = func.call @f(%m, %n, %sum, %p) : (memref<?xi32>, index, i32, !llvm.ptr) -> i32
  return %r : i32
}";

#[test]
fn ops_say_what_they_do() {
    rewritten(LOOP, |rw| {
        let of = |op| rw.at(op);
        let (the_loop, cast) = (of(first::<scf::For>(rw)), of(first::<memref::Cast>(rw)));
        assert_eq!(of(first::<memref::Alloca>(rw)).effects(), Effect::AllocateOnStack.into());
        assert_eq!(the_loop.effects(), Effect::Read.into());
        assert!(the_loop.is_droppable() && !the_loop.is_speculatable());
        assert!(of(first::<llvm::Load>(rw)).may(Effects::LASTING));
        assert!(of(first::<arith::DivSI>(rw)).effects().is_none() && !of(first::<arith::DivSI>(rw)).is_speculatable());
        assert_eq!(cast.aliases().collect::<Vec<_>>(), [(cast.result(0), Aliasing::ViewOf, 0)]);

        let channel = the_loop.channels().next().unwrap();
        assert_eq!(the_loop.runs(), Some(Runs::Repeatedly));
        assert_eq!(channel.sources_of(0).collect::<Vec<_>>(), [(the_loop.id, 3), (first::<scf::Yield>(rw), 0)]);
        assert_eq!(channel.targets_of(0).last(), Some(the_loop.result(0)));

        let (callee, arguments) = of(first::<func::Call>(rw)).callee().unwrap();
        assert_eq!((callee, arguments.len()), (Callee::Symbol(rw.ctx.symbol_ref(rw.ctx.name("f"))), 4));
    });
}

#[test]
fn a_write_to_a_tensor_is_no_effect() {
    let text = "func.func @f(%v: vector<2xf32>, %t: tensor<2xf32>, %i: index) {
      %r = vector.transfer_write %v, %t[%i] : vector<2xf32>, tensor<2xf32>
      return
    }";
    rewritten(text, |rw| {
        let write = rw.at(first::<vector::TransferWrite>(rw));
        assert!(write.effects().is_none() && write.accesses().any(|access| access.effect == Effect::Write));
    });
}

#[test]
fn uses_within_copies_and_new_regions_are_known() {
    let printed = rewritten(LOOP, |rw| {
        let the_loop = first::<scf::For>(rw);
        let scf::For { upper, inits: &[start], .. } = rw.at(the_loop).view() else { unreachable!() };
        assert_eq!(rw.use_count(start), 2);
        let copy = rw.take(the_loop).clone_op(None, the_loop, &mut ValueMap::new());
        let nest = rw.loop_nest(&[upper, upper], &[start], &mut |rw, _, carried| {
            Ok([rw.mul(carried[0], start)?].into_iter().collect())
        });
        assert_eq!(rw.use_count(start), 6);
        rw.erase(copy);
        rw.replace(&nest.unwrap());
        assert_eq!(rw.use_count(start), 2);
        let seven = rw.int(Type::I32, 7);
        rw.replace_uses(start, seven);
    });
    assert!(printed.contains("arith.muli %arg7, %c7_i32") && !printed.contains("memref.load"), "{printed}");
}

#[test]
fn blocks_are_split_and_edges_changed() {
    let text = "func.func @f(%k: i32, %a: i32) -> i32 {
      cf.switch %k : i32, [default: ^exit(%a : i32), 1: ^exit(%k : i32), 2: ^other]
    ^other:
      cf.br ^exit(%a : i32)
    ^exit(%x: i32):
      %y = arith.addi %x, %x : i32
      return %y : i32
    }";
    let printed = rewritten(text, |rw| {
        let (sum, end, switch) = (first::<arith::AddI>(rw), first::<func::Return>(rw), first::<cf::Switch>(rw));
        let exit = rw.take(sum).block();
        let (extra, nine) = (rw.add_argument(exit, Type::I32), rw.int(Type::I32, 9));
        rw.set_operand(sum, 1, extra);
        for branch in [switch, first::<cf::Br>(rw)] {
            rw.change_edges(branch, |block, values| values.extend((block == exit).then_some(nine))).unwrap();
        }
        assert!(rw.dominates(sum, end) && !rw.dominates(first::<cf::Br>(rw), end));
        let tail = rw.before(end).split_block();
        rw.effect(cf::Br { dest: tail, values: &[] }).unwrap();
        assert!(rw.dominates(sum, end) && rw.is_available(extra, end) && !rw.is_available(extra, switch));
        assert_eq!((rw.predecessor_count(exit), rw.predecessor_count(tail)), (3, 1));
    });
    assert!(printed.contains("1: ^bb2(%arg0, %c9_i32 : i32, i32),\n      2: ^bb1\n"), "{printed}");
}

#[test]
fn order_is_known_after_any_insertions_and_moves() {
    rewritten("func.func @f(%a: i32) { return }", |rw| {
        let (mut random, end) = (fastrand::Rng::with_seed(1), first::<func::Return>(rw));
        let (block, mut ops) = (rw.take(end).block(), vec![end]);
        let value = rw.body().arguments(block)[0];
        for round in 0..600 {
            // Always going before the latest op uses up the room between numbers.
            let next = if round < 100 { ops[ops.len() - 1] } else { ops[random.usize(..ops.len())] };
            let sum = rw.before(next).unfolded(IntOp::Add, value, value).unwrap();
            ops.extend(rw.body().defining_op(sum));
            if round > 100 {
                rw.before(ops[random.usize(..ops.len())]).move_here(ops[random.usize(1..ops.len())]);
            }
            let [a, b] = [ops[ops.len() - 1], if round < 100 { next } else { ops[random.usize(..ops.len())] }];
            let place = |op| rw.body().ops(block).position(|other| other == op);
            assert_eq!(place(a) < place(b), rw.precedes(a, b));
        }
    });
}

#[test]
fn constants_are_in_reach_from_the_start_of_a_function() {
    let printed = rewritten("func.func @f(%a: i32) { return }", |rw| {
        let entry = rw.take(first::<func::Return>(rw)).block();
        let (value, two, three) = (rw.body().arguments(entry)[0], rw.int(Type::I32, 2), rw.int(Type::I32, 3));
        rw.at_start(entry).mul(value, three).unwrap();
        assert_eq!(rw.mul(two, three).unwrap(), rw.int(Type::I32, 6));
    });
    assert_eq!(printed.matches("arith.constant").count(), 3, "{printed}");
}

#[test]
fn a_function_is_declared_and_then_defined_with_loops() {
    let compiler = Compiler::new();
    let mut module = compiler.new_module("built");
    let (mut b, types) = (Builder::new(compiler.context(), &mut module), [Type::I64]);
    let callee = b.declare_function("evens", &types, &types).unwrap();
    let main = b.function("main", &[], &types, |b, _| {
        let arguments = &[b.int(Type::I64, 7)];
        let values = &b.build(func::Call { callee, arguments, ..default() }, &types)?;
        b.effect(func::Return { values })
    });
    let define = |b: &mut Builder| {
        b.function("evens", &types, &types, |b, arguments| {
            let (zero, one) = (b.int(Type::I64, 0), b.int(Type::I64, 1));
            let values = &b.for_loop(zero, arguments[0], &[zero], &mut |b, i, sum| {
                let lhs = b.integer(IntOp::And, i, one)?;
                let is_even = b.emit(arith::CmpI { predicate: arith::CmpIPredicate::Eq, lhs, rhs: zero })?;
                b.if_else(is_even, &types, &mut |b, adds| {
                    Ok([b.add(sum[0], if adds { i } else { zero })?].into_iter().collect())
                })
            })?;
            b.effect(func::Return { values })
        })
    };
    main.and_then(|_| define(&mut b)).unwrap();
    assert!(define(&mut b).unwrap_err().to_string().contains("`@evens` is already defined"));
    let program = compiler.jit(&module, &Options::default()).unwrap();
    // SAFETY: the function touches no memory.
    assert_eq!(unsafe { program.call("main", &mut []) }.unwrap(), [Number::I64(12)]);
}
