//! The module's table of descriptors that last as long as the program.
//!
//! Nothing tells when an unranked memref in memory is last read, so its descriptor is never freed. The table holds each
//! only once, so a loop that stores the same ones again takes no more memory. It is a binary trie on a hash of the
//! bytes. A link is set only once, so threads need no lock.

use rappel_dialects::llvm::{self, AtomicOrdering, ICmpPredicate, NoWrap};

use crate::prelude::*;

/// A node starts with two links. These are the places of its descriptor's size, and of the descriptor.
const SIZE_PLACE: i64 = 16;
const DATA_PLACE: i64 = 32;

const HASH_FACTOR: i64 = 0x9E37_79B9_7F4A_7C15_u64 as i64;

/// The address of the table's copy of these bytes, or null for null.
pub(super) fn intern(cx: &mut Lowering, address: Value, size: Value) -> Result<Value> {
    let name = format!("lasting_descriptor.i{}", cx.options.index_width);
    cx.call_helper(&name, &[address, size], cx.pointer, |cx, arguments| {
        let (address, size, null) = (arguments[0], arguments[1], cx.zero(cx.pointer)?);
        let is_absent = cx.compare(ICmpPredicate::Eq, address, null)?;
        let found = cx.if_else(is_absent, &[cx.pointer], &mut |cx, is_absent| {
            Ok(smallvec![if is_absent { null } else { find_or_add(cx, address, size)? }])
        })?;
        Ok(found[0])
    })
}

fn find_or_add(cx: &mut Lowering, address: Value, size: Value) -> Result<Value> {
    let (pointer, null, root) = (cx.pointer, cx.zero(cx.pointer)?, root(cx)?);
    let hash = fold_bytes(cx, size, &|cx, lhs, index| {
        let (rhs, factor) = (byte(cx, address, index)?, cx.int(Type::I64, HASH_FACTOR));
        cx.emit(llvm::Xor { lhs, rhs }).and_then(|mixed| cx.mul(mixed, factor))
    })?;
    let ((search, state), (done, found)) = (cx.new_llvm_block(&[pointer, Type::I64])?, cx.new_llvm_block(&[pointer])?);
    let (add, retry, check) = (cx.new_llvm_block(&[])?.0, cx.new_llvm_block(&[])?.0, cx.new_llvm_block(&[])?.0);
    let (link, bits) = (state[0], state[1]);
    cx.jump(search, &[root, hash])?;

    cx.enter(search);
    let load = llvm::Load { address: link, ordering: AtomicOrdering::Acquire, alignment: Some(8), ..default() };
    let node = cx.emit_as(load, pointer)?;
    let is_free = cx.compare(ICmpPredicate::Eq, node, null)?;
    cx.branch_if(is_free, (add, &[]), (check, &[]))?;

    cx.enter(add);
    let fresh = new_node(cx, address, size)?;
    let is_added = set_link(cx, link, fresh)?;
    cx.branch_if(is_added, (done, &[fresh]), (retry, &[]))?;

    cx.enter(retry);
    cx.free(fresh)?;
    cx.jump(search, &[link, bits])?;

    cx.enter(check);
    let (is_same, zero) = (holds(cx, node, address, size)?, cx.int(Type::I64, 0));
    let (goes_right, right) = (cx.compare(ICmpPredicate::Slt, bits, zero)?, place(cx, node, 8)?);
    let next = [cx.select(goes_right, right, node)?, cx.add(bits, bits)?];
    cx.branch_if(is_same, (done, &[node]), (search, &next))?;

    cx.enter(done);
    place(cx, found[0], DATA_PLACE)
}

fn root(cx: &mut Lowering) -> Result<Value> {
    let sym_name = cx.unused_name("rappel.descriptors");
    cx.request(sym_name, |cx| {
        let initializer = cx.new_region(llvm::Global::DEF, &[], |cx, _| {
            cx.zero(cx.pointer).and_then(|null| cx.effect(llvm::Return { value: Some(null) }))
        })?;
        let (ty, linkage) = (cx.pointer, llvm::Linkage::Private);
        cx.effect(llvm::Global { sym_name, ty, linkage, alignment: Some(8), initializer, ..default() })
    })?;
    cx.emit_as(llvm::AddressOf { symbol: sym_name }, cx.pointer)
}

fn place(cx: &mut Lowering, node: Value, bytes: i64) -> Result<Value> {
    let bytes = cx.index(bytes);
    cx.offset_address(node, bytes, Type::I8, NoWrap::INBOUNDS)
}

/// As an `i64`. A field may be poison, which must not reach a branch.
fn byte(cx: &mut Lowering, base: Value, index: Value) -> Result<Value> {
    let value = cx.offset_address(base, index, Type::I8, NoWrap::INBOUNDS).and_then(|at| cx.load(at, Type::I8))?;
    cx.emit(llvm::Freeze { value }).and_then(|frozen| cx.resize(frozen, Type::I64, false))
}

/// Starts from an `i64` of zero, and gives `step` the value so far and each index below `size`.
fn fold_bytes(
    cx: &mut Lowering,
    size: Value,
    step: &dyn Fn(&mut Lowering, Value, Value) -> Result<Value>,
) -> Result<Value> {
    let (first, start) = (cx.index(0), cx.int(Type::I64, 0));
    Ok(cx.for_loop(first, size, &[start], &mut |cx, index, so_far| Ok(smallvec![step(cx, so_far[0], index)?]))?[0])
}

fn new_node(cx: &mut Lowering, address: Value, size: Value) -> Result<Value> {
    let (header, null) = (cx.index(DATA_PLACE), cx.zero(cx.pointer)?);
    let node = cx.add(header, size).and_then(|whole| cx.malloc(whole))?;
    for (value, bytes) in [(null, 0), (null, 8), (size, SIZE_PLACE)] {
        place(cx, node, bytes).and_then(|at| cx.store(value, at))?;
    }
    place(cx, node, DATA_PLACE).and_then(|data| cx.copy_bytes(data, address, size)).map(|()| node)
}

/// Gives whether the link was still free.
fn set_link(cx: &mut Lowering, link: Value, node: Value) -> Result<Value> {
    let exchange = llvm::CmpXchg {
        address: link,
        expected: cx.zero(cx.pointer)?,
        value: node,
        success_ordering: AtomicOrdering::Release,
        failure_ordering: AtomicOrdering::Monotonic,
        ..default()
    };
    let outcome = cx.emit_as(exchange, llvm::literal_struct(cx.ctx, &[cx.pointer, Type::I1]))?;
    cx.extract_value(outcome, &[1], Type::I1)
}

/// Whether the node has just these bytes.
fn holds(cx: &mut Lowering, node: Value, address: Value, size: Value) -> Result<Value> {
    let own_size = place(cx, node, SIZE_PLACE).and_then(|at| cx.load(at, Type::INDEX))?;
    let (lhs, nothing) = (cx.compare(ICmpPredicate::Eq, own_size, size)?, cx.index(0));
    let (data, length) = (place(cx, node, DATA_PLACE)?, cx.select(lhs, size, nothing)?);
    let differences = fold_bytes(cx, length, &|cx, so_far, index| {
        let (lhs, rhs) = (byte(cx, data, index)?, byte(cx, address, index)?);
        cx.emit(llvm::Xor { lhs, rhs }).and_then(|difference| cx.add(so_far, difference))
    })?;
    let zero = cx.int(Type::I64, 0);
    let rhs = cx.compare(ICmpPredicate::Eq, differences, zero)?;
    cx.emit_as(llvm::And { lhs, rhs }, Type::I1)
}
