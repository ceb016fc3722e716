//! Instructions, control flow and calls into libomp, in the few forms that the constructs need.

use rappel_core::prelude::*;
use rappel_dialects::llvm;

use crate::Export;
use crate::ll::{self, Access, BinaryOp, CastOp, Flags, IntPredicate, Operation, Type, Value};

pub(super) fn binary(cx: &mut Export, op: BinaryOp, lhs: Value, rhs: Value) -> Value {
    cx.function.push(Operation::Binary(op), Flags::NONE, lhs.ty(), &[lhs, rhs])
}

pub(super) fn compare(cx: &mut Export, predicate: IntPredicate, lhs: Value, rhs: Value) -> Value {
    cx.function.push(Operation::ICmp(predicate), Flags::NONE, Type::I1, &[lhs, rhs])
}

pub(super) fn select(cx: &mut Export, condition: Value, yes: Value, no: Value) -> Value {
    cx.function.push(Operation::Select, Flags::NONE, yes.ty(), &[condition, yes, no])
}

/// The lesser of two unsigned numbers.
pub(super) fn least(cx: &mut Export, lhs: Value, rhs: Value) -> Value {
    let is_less = compare(cx, IntPredicate::Ult, lhs, rhs);
    select(cx, is_less, lhs, rhs)
}

/// A signed number of 64 bits, or one if it is less.
pub(super) fn at_least_one(cx: &mut Export, number: Value) -> Value {
    let is_positive = compare(cx, IntPredicate::Sgt, number, Value::i64(0));
    select(cx, is_positive, number, Value::i64(1))
}

/// How many parts of `size` it takes to cover `total`. Both are unsigned.
pub(super) fn ceil_div(cx: &mut Export, total: Value, size: Value) -> Value {
    let [whole, rest] = [BinaryOp::UDiv, BinaryOp::URem].map(|op| binary(cx, op, total, size));
    let has_rest = compare(cx, IntPredicate::Ne, rest, cx.llvm.zero(rest.ty()));
    let more = cast(cx, CastOp::ZExt, has_rest, total.ty());
    binary(cx, BinaryOp::Add, whole, more)
}

pub(super) fn cast(cx: &mut Export, op: CastOp, value: Value, ty: Type) -> Value {
    if value.ty() == ty { value } else { cx.function.push(Operation::Cast(op), Flags::NONE, ty, &[value]) }
}

/// A signed integer in another width.
pub(super) fn resize(cx: &mut Export, value: Value, ty: Type) -> Value {
    match value {
        Value::Int(_, number) => cx.llvm.int(ty, number),
        _ if value.ty().integer_width(cx.llvm) < ty.integer_width(cx.llvm) => cast(cx, CastOp::SExt, value, ty),
        _ => cast(cx, CastOp::Trunc, value, ty),
    }
}

/// C's `size_t`.
pub(super) fn size_type(cx: &Export) -> Type {
    cx.llvm.integer_type(cx.llvm.layout.pointer(0).bits)
}

pub(super) fn size_of(cx: &Export, ty: Type) -> Result<u64> {
    let is_scalable = match ty.kind(cx.llvm) {
        ll::TypeKind::Struct { fields, .. } => fields.iter().any(|field| field.is_scalable(cx.llvm)),
        _ => ty.is_scalable(cx.llvm),
    };
    ty.size(cx.llvm)
        .filter(|_| !is_scalable)
        .ok_or_else(|| Error::new(format_args!("the LLVM type `{:.300}` has no fixed size", ty.show(cx.llvm))))
}

pub(super) fn size_constant(cx: &Export, bytes: u64) -> Value {
    cx.llvm.int(size_type(cx), bytes as i64)
}

pub(super) fn alignment_of(cx: &Export, ty: Type) -> u64 {
    ty.alignment(cx.llvm).map_or(1, |alignment| alignment.abi)
}

/// Room for one `element`, made once on entry to the function.
pub(super) fn slot(cx: &mut Export, element: Type) -> Result<Value> {
    ensure!(cx.llvm.target.only_stack_space().is_none(), "OpenMP is not supported on {}", cx.llvm.target.triple);
    if !element.is_vector(cx.llvm) {
        size_of(cx, element)?;
    }
    let alignment = element.alignment(cx.llvm).map_or(1, |alignment| alignment.preferred);
    Ok(cx.function.prepend(ll::Block::default(), Operation::Alloca { element, alignment }, Type::PTR, &[Value::i32(1)]))
}

/// Runs `work`, which exports regions of `holders`, and frees what those put on the stack. So it may run in a loop.
pub(super) fn with_own_stack<'a, 'o>(
    cx: &mut Export<'a>,
    holders: impl IntoIterator<Item = OpRef<'o>>,
    work: impl FnOnce(&mut Export<'a>) -> Result<()>,
) -> Result<()> {
    fn allocates(op: OpRef) -> bool {
        op.is::<llvm::Alloca>() || op.children().any(allocates)
    }
    if !holders.into_iter().any(allocates) {
        return work(cx);
    }
    let top = cx.call_intrinsic("llvm.stacksave", &[Type::PTR], Type::PTR, &[]);
    work(cx)?;
    cx.call_intrinsic("llvm.stackrestore", &[Type::PTR], Type::VOID, &[top]);
    Ok(())
}

pub(super) fn load(cx: &mut Export, ty: Type, address: Value) -> Value {
    let access = Access { alignment: alignment_of(cx, ty), ..default() };
    cx.function.push(Operation::Load(access), Flags::NONE, ty, &[address])
}

pub(super) fn store(cx: &mut Export, value: Value, address: Value) {
    let access = Access { alignment: alignment_of(cx, value.ty()), ..default() };
    cx.function.push(Operation::Store(access), Flags::NONE, Type::VOID, &[value, address]);
}

/// The address of a field of the struct that is `element` places past `base`. It is given in bytes, since each address
/// would spell the struct again.
pub(super) fn field(cx: &mut Export, ty: Type, base: Value, element: usize, index: usize) -> Value {
    let offset = ty.size(cx.llvm).unwrap_or(0) * element as u64 + ty.field_offset(cx.llvm, index).unwrap_or(0);
    let operands = [base, size_constant(cx, offset)];
    cx.function.push(Operation::GetElementPtr(Type::I8), Flags::INBOUNDS, Type::PTR, &operands)
}

/// An operand that must be an address.
pub(super) fn address(cx: &Export, variable: rappel_core::ir::Value) -> Result<Value> {
    let value = cx.value(variable);
    ensure!(value.ty().address_space(cx.llvm).is_some(), "the variables of this op must be of type `!llvm.ptr`");
    Ok(value)
}

pub(super) fn branch(cx: &mut Export, condition: Value, yes: (ll::Block, &[Value]), no: (ll::Block, &[Value])) {
    let [yes, no] = [yes, no].map(|(block, values)| Value::Block(cx.function.edge_to(block, values)));
    cx.function.push(Operation::Br, Flags::NONE, Type::VOID, &[condition, yes, no]);
}

/// Runs what `then` builds if the integer `flag` is not zero.
pub(super) fn when(cx: &mut Export, flag: Value, then: impl FnOnce(&mut Export) -> Result<()>) -> Result<()> {
    let (inside, after) = (cx.function.new_block([]), cx.function.new_block([]));
    let condition = compare(cx, IntPredicate::Ne, flag, cx.llvm.zero(flag.ty()));
    branch(cx, condition, (inside, &[]), (after, &[]));
    cx.function.enter(inside);
    then(cx)?;
    cx.function.jump(after, &[]);
    cx.function.enter(after);
    Ok(())
}

/// Where the terminators of the region in hand go.
struct Exit {
    needs_block: bool,
    block: Option<ll::Block>,
    value: Option<Value>,
}

/// Exports a region at the position and goes on after it. Gives what it yields, if that is anything.
pub(super) fn inline(cx: &mut Export, region: Region, arguments: &[Value]) -> Result<Option<Value>> {
    let ends = |last: OpRef| last.def().dialect() == "omp";
    let is_straight =
        cx.body.entry(region) == cx.body.last_block(region) && cx.op.terminator_of(region).is_none_or(ends);
    let (exit, location) = (Exit { needs_block: !is_straight, block: None, value: None }, cx.function.location);
    let exit = cx.with_state(exit, |cx| cx.region(region, arguments))?;
    cx.function.location = location;
    if exit.needs_block {
        let block = exit.block.unwrap_or_else(|| cx.function.new_block([]));
        cx.function.enter(block);
    }
    Ok(exit.value)
}

pub(super) fn leave_region(cx: &mut Export) -> Result<()> {
    let is_in_construct = cx.op.parent().is_some_and(|parent| parent.def().dialect() == "omp");
    let Some(&mut Exit { needs_block, mut block, .. }) = cx.state().filter(|_| is_in_construct) else {
        bail!("this op must end the region of an OpenMP construct");
    };
    let is_used = !cx.op.parent().is_some_and(OpRef::is::<rappel_dialects::omp::LoopNest>);
    let mut value = cx.op.operands().first().filter(|_| is_used).map(|&value| cx.value(value));
    if needs_block {
        let target = *block.get_or_insert_with(|| cx.function.new_block(value.map(Value::ty)));
        cx.function.jump(target, value.as_slice());
        value = cx.function.phis(target).first().copied();
    }
    if let Some(exit) = cx.state() {
        *exit = Exit { needs_block, block, value };
    }
    Ok(())
}

/// The address of a variable that the module gets once, however many ask.
pub(super) fn global(cx: &mut Export, name: &[u8], linkage: ll::Linkage, value: Value) -> Value {
    // A lock or a cache that other modules share may be in this one already. Nothing else is to take its place.
    let is_rival = |op: OpRef| op.get::<llvm::Global>().is_none_or(|global| global.linkage != llvm::Linkage::Common);
    let mut name = name.to_vec();
    while cx.lookup(cx.ctx.name(&name)).is_some_and(|op| linkage != ll::Linkage::Common || is_rival(op)) {
        name.push(b'_');
    }
    let name = cx.llvm.symbol(name);
    cx.fragment.request_variable(ll::Variable {
        header: ll::GlobalHeader { linkage, alignment: Some(8), ..ll::GlobalHeader::named(name) },
        ty: value.ty(),
        is_constant: linkage == ll::Linkage::Private,
        initializer: ll::Initializer::Value(value),
        ..default()
    });
    Value::Symbol(Type::PTR, name)
}

/// The `ident_t` that most of libomp's functions take first. It names no place in the source.
pub(super) fn ident(cx: &mut Export) -> Value {
    ident_with(cx, "rappel.omp.ident", 0)
}

fn ident_with(cx: &mut Export, name: &str, flags: i32) -> Value {
    const FROM_A_COMPILER: i32 = 2;
    const PLACE: &[u8] = b";unknown;unknown;0;0;;\0";
    let place = global(cx, b"rappel.omp.place", ll::Linkage::Private, cx.llvm.byte_string(PLACE));
    let mut fields = [0, FROM_A_COMPILER | flags, 0, PLACE.len() as i32 - 1].map(Value::i32).to_vec();
    fields.push(place);
    let ty = cx.llvm.struct_type(&types_of(&fields));
    global(cx, name.as_bytes(), ll::Linkage::Private, cx.llvm.aggregate(ty, fields))
}

pub(super) fn types_of(values: &[Value]) -> Vec<Type> {
    values.iter().map(|value| value.ty()).collect()
}

pub(super) fn call(cx: &mut Export, name: &str, arguments: &[Value], result: Type) -> Value {
    let callee = cx.declare(cx.llvm.symbol(name), cx.llvm.function_type(result, &types_of(arguments), false));
    cx.function
        .call(ll::Call { argument_attributes: &as_in_c(cx, arguments), ..ll::Call::new(callee, arguments, result) })
}

/// The attributes with which C passes these arguments, whose 32-bit integers are signed.
pub(super) fn as_in_c(cx: &Export, arguments: &[Value]) -> Vec<ll::Attributes> {
    if !cx.llvm.target.triple.extends_int() {
        return Vec::new();
    }
    let extended = cx.llvm.attributes(&[ll::Attribute::Flag("signext")]);
    arguments.iter().map(|argument| if argument.ty() == Type::I32 { extended } else { default() }).collect()
}

#[derive(Clone, Copy)]
pub(super) enum Shared {
    Loop,
    Sections,
}

/// The thread that runs the position, as libomp's functions take it.
#[derive(Clone, Copy)]
pub(super) struct Thread {
    pub ident: Value,
    pub id: Value,
}

impl Thread {
    pub fn current(cx: &mut Export) -> Self {
        let ident = ident(cx);
        Self { ident, id: call(cx, "__kmpc_global_thread_num", &[ident], Type::I32) }
    }

    pub fn ask(self, cx: &mut Export, name: &str, arguments: &[Value], result: Type) -> Value {
        call(cx, name, &[&[self.ident, self.id], arguments].concat(), result)
    }

    pub fn call(self, cx: &mut Export, name: &str, arguments: &[Value]) {
        self.ask(cx, name, arguments, Type::VOID);
    }

    /// The same thread, for the calls that share out work. The runtime tells its tools what kind that is.
    pub fn sharing(self, cx: &mut Export, what: Shared) -> Self {
        let (name, flag) = match what {
            Shared::Loop => ("rappel.omp.loop", 0x200),
            Shared::Sections => ("rappel.omp.sections", 0x400),
        };
        Self { ident: ident_with(cx, name, flag), ..self }
    }

    pub fn team_size(self, cx: &mut Export) -> Value {
        call(cx, "__kmpc_bound_num_threads", &[self.ident], Type::I32)
    }

    pub fn barrier(self, cx: &mut Export) {
        super::cancellation::barrier(cx, self, false);
    }
}
