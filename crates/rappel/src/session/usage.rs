//! What a module's ops do with buffers: which arguments they may write, and whether a buffer can outlive a call unseen.
//!
//! Each function is looked at while it passes through the pipeline, in time linear in its size. Memrefs that an op
//! may hand to one another count as one.

use rappel_core::prelude::*;
use rappel_core::source::Source;
use rappel_dialects::{bufferization, memref};

/// The dialects whose ops keep no buffer, but for those that [`hides_buffer`] tells of.
const KNOWN_DIALECTS: [&str; 13] = [
    "affine",
    "arith",
    "bufferization",
    "cf",
    "complex",
    "func",
    "linalg",
    "math",
    "memref",
    "ml_program",
    "scf",
    "tensor",
    "vector",
];

#[derive(Default)]
pub(super) struct Usage {
    pub functions: HashMap<Name, Vec<ArgumentUse>>,
    /// Whether some op may keep a buffer, or free it, where the call's ledger would not know.
    pub hides_buffers: bool,
}

#[derive(Default)]
pub(super) struct ArgumentUse {
    pub name: Option<String>,
    is_written: bool,
    /// The functions and positions that it is passed to. Another argument that it counts as one with is among them.
    passed_to: Vec<(Name, usize)>,
}

impl Usage {
    pub fn of(source: &Source, item: OpRef) -> Self {
        let (ctx, body, mut usage) = (item.ctx, item.body, Self::default());
        let entry = item.regions().first().and_then(|&region| body.entry(region)).filter(|_| item.has(Trait::Function));
        let arguments = entry.map_or(&[][..], |entry| body.arguments(entry));
        let mut uses = Uses::default();
        let takes_memref = arguments.iter().any(|&argument| body.ty(argument).is_memref(ctx));
        body.walk(Body::ROOT, &mut |op| {
            let op = item.at(op);
            if op.operand_types().any(|ty| is_buffer(ctx, ty)) {
                usage.hides_buffers |= hides_buffer(op) || !is_known(op);
                takes_memref.then(|| uses.add(op));
            }
            // A task may free on one thread what another has allocated, and a pointer may lead into any module.
            usage.hides_buffers |= op.def().dialect() == "omp" || matches!(op.callee(), Some((Callee::Indirect, _)));
        });
        if let Some((entry, name)) = entry.zip(item.symbol_name()) {
            let mut all = uses.of_arguments(name, arguments);
            all.iter_mut().zip(body.argument_locs(entry)).for_each(|(one, &loc)| one.name = name_at(source, loc));
            usage.functions.insert(name, all);
        }
        usage
    }

    pub fn add(&mut self, other: Self) {
        self.functions.extend(other.functions);
        self.hides_buffers |= other.hides_buffers;
    }

    /// The arguments that may be written. `is_written_elsewhere` is asked of the functions that have no body here.
    pub fn written(&self, is_written_elsewhere: impl Fn(Name, usize) -> bool) -> HashSet<(Name, usize)> {
        let (mut pending, mut passers) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        for (&function, arguments) in &self.functions {
            for (position, argument) in arguments.iter().enumerate() {
                let leaves =
                    |&(callee, at): &_| !self.functions.contains_key(&callee) && is_written_elsewhere(callee, at);
                if argument.is_written || argument.passed_to.iter().any(leaves) {
                    pending.push((function, position));
                }
                argument.passed_to.iter().for_each(|&to| passers.entry(to).or_default().push((function, position)));
            }
        }
        let mut written = HashSet::new();
        while let Some(argument) = pending.pop() {
            written.insert(argument);
            pending.extend(passers.remove(&argument).into_iter().flatten());
        }
        written
    }
}

fn is_buffer(ctx: &Context, ty: Type) -> bool {
    ty.is_memref(ctx) || ty.is_tensor(ctx)
}

fn is_known(op: OpRef) -> bool {
    KNOWN_DIALECTS.contains(&op.def().dialect())
}

fn hides_buffer(op: OpRef) -> bool {
    // Past a certain rank, its descriptor is kept on the heap for good.
    let passes_unranked = || {
        let is_unranked = |ty: Type| is_buffer(op.ctx, ty) && ty.shape(op.ctx).is_none();
        (op.has(Trait::Terminator) || !op.regions().is_empty()) && op.operand_types().any(is_unranked)
    };
    lets_escape(op) || passes_unranked()
}

/// Whether the op may turn a memref into something that is not followed here.
fn lets_escape(op: OpRef) -> bool {
    let holds_memrefs = |ty: Type| is_buffer(op.ctx, ty) && ty.element(op.ctx).is_some_and(|ty| ty.is_memref(op.ctx));
    op.is::<memref::ExtractAlignedPointerAsIndex>()
        || op.def().dialect() == "builtin"
        || matches!(op.callee(), Some((callee, _)) if direct(op.ctx, callee).is_none())
        || op.operand_types().chain(op.result_types().iter().copied()).any(holds_memrefs)
}

fn direct(ctx: &Context, callee: Callee) -> Option<Name> {
    if let Callee::Symbol(symbol) = callee { symbol.as_flat_symbol(ctx) } else { None }
}

fn name_at(source: &Source, loc: Loc) -> Option<String> {
    let text = source.text().get(loc.offset()?..).filter(|text| text.starts_with(b"%"))?;
    let length =
        1 + text[1..].iter().take_while(|&byte| byte.is_ascii_alphanumeric() || b"_$.-".contains(byte)).count();
    Some(String::from_utf8_lossy(&text[..length]).into_owned())
}

/// What one function does with its memrefs.
#[derive(Default)]
struct Uses {
    /// A forest, each of whose trees counts as one memref.
    parents: HashMap<Value, Value>,
    written: Vec<Value>,
    passed: Vec<(Value, Name, usize)>,
}

impl Uses {
    fn add(&mut self, op: OpRef) {
        let (ctx, body) = (op.ctx, op.body);
        let is_memref = |value: &Value| body.ty(*value).is_memref(ctx);
        let operands = || op.operands().iter().copied().filter(is_memref);
        let Some(first) = operands().next() else { return };

        let is_exit = op.has(Trait::Terminator) && op.successors().is_empty();
        let holder = op.parent().filter(|holder| is_exit && !holder.has(Trait::Function));
        let mut targets = Values::new();
        for owner in [op].into_iter().chain(holder) {
            targets.extend(body.results(owner.id));
            owner.regions().iter().for_each(|&region| targets.extend_from_slice(body.region_arguments(region)));
        }
        op.successors().iter().for_each(|&block| targets.extend_from_slice(body.arguments(block)));
        if targets.iter().any(is_memref) {
            targets.into_iter().filter(is_memref).chain(operands()).for_each(|value| self.join(first, value));
        }

        let is_opaque = !is_known(op) && !op.result_types().iter().all(|ty| ty.is_scalar(ctx) || ty.is_memref(ctx));
        if lets_escape(op) || is_opaque || (op.is::<bufferization::ToTensor>() && op.attr("writable").is_some()) {
            self.written.extend(operands());
        } else if let Some((callee, passed)) = op.callee().and_then(|(callee, all)| Some((direct(ctx, callee)?, all))) {
            self.passed
                .extend((0..).zip(passed).filter(|entry| is_memref(entry.1)).map(|(at, &value)| (value, callee, at)));
        } else if !(op.has(Trait::Terminator) && is_known(op)) {
            for access in op.accesses().filter(|access| Effects::LASTING.has(access.effect)) {
                self.written.extend(operands().filter(|&operand| access.on.is_none_or(|on| on == operand)));
            }
        }
    }

    fn root(&mut self, mut value: Value) -> Value {
        while let Some(&parent) = self.parents.get(&value) {
            let next = self.parents.get(&parent).copied().unwrap_or(parent);
            self.parents.insert(value, next);
            value = next;
        }
        value
    }

    fn join(&mut self, one: Value, other: Value) {
        let (one, other) = (self.root(one), self.root(other));
        if one != other {
            self.parents.insert(other, one);
        }
    }

    fn of_arguments(mut self, function: Name, arguments: &[Value]) -> Vec<ArgumentUse> {
        let mut all: Vec<ArgumentUse> = arguments.iter().map(|_| default()).collect();
        if self.written.is_empty() && self.passed.is_empty() {
            return all;
        }
        let mut first_of = HashMap::new();
        for (position, &argument) in arguments.iter().enumerate() {
            let first = *first_of.entry(self.root(argument)).or_insert(position);
            all[position].passed_to.extend((first != position).then_some((function, first)));
        }
        for value in std::mem::take(&mut self.written) {
            first_of.get(&self.root(value)).into_iter().for_each(|&first| all[first].is_written = true);
        }
        for (value, callee, at) in std::mem::take(&mut self.passed) {
            first_of.get(&self.root(value)).into_iter().for_each(|&first| all[first].passed_to.push((callee, at)));
        }
        all
    }
}
