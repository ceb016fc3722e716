//! What LLVM's verifier asks of calls of intrinsics, beyond their signatures.

use rappel_core::prelude::*;
use rappel_dialects::llvm;

use super::Site;
use super::signature::Intrinsic;
use crate::{Export, ll};

pub(super) type Check = fn(&Call) -> Result<()>;

/// A call whose types fit its signature.
pub(super) struct Call<'a> {
    cx: &'a Export<'a>,
    site: &'a Site<'a>,
    result: ll::Type,
}

pub(super) fn check(cx: &Export, intrinsic: &Intrinsic, site: &Site, result: ll::Type) -> Result<()> {
    let call = Call { cx, site, result };
    for (index, item) in intrinsic.parameters.iter().enumerate() {
        let Some(most) = item.immediate else { continue };
        let (name, value) = (&intrinsic.name, site.values[index]);
        let is_literal = matches!(value, ll::Value::Int(..) | ll::Value::Float(..));
        ensure!(is_literal, "argument #{index} of `llvm.{name}` must be a constant");
        ensure!(call.number(index) <= most, "argument #{index} of `llvm.{name}` must be from 0 to {most}");
    }
    intrinsic.check.map_or(Ok(()), |check| check(&call))
}

/// The check for the intrinsic of this name.
pub(super) fn of(name: &str) -> Option<Check> {
    Some(match name {
        "bswap" | "vp.bswap" => {
            |call| require(call.width(call.result) % 16 == 0, "swapping bytes takes a multiple of 16 bits")
        }
        "scmp" | "ucmp" => |call| require(call.width(call.result) >= 2, "the result must have at least 2 bits"),
        "stepvector" => |call| require(call.width(call.result) >= 8, "the elements must have at least 8 bits"),
        "vp.trunc" | "vp.fptrunc" | "experimental.constrained.fptrunc" => |call| {
            require(call.width(call.result) < call.width(call.ty(0)), "the result must be narrower than the operand")
        },
        "vp.zext" | "vp.sext" | "vp.fpext" | "experimental.constrained.fpext" => |call| {
            require(call.width(call.result) > call.width(call.ty(0)), "the result must be wider than the operand")
        },
        "smul.fix" | "smul.fix.sat" | "sdiv.fix" | "sdiv.fix.sat" => {
            |call| require(call.number(2) < call.width(call.result), "the scale must be less than the operands' width")
        }
        "umul.fix" | "umul.fix.sat" | "udiv.fix" | "udiv.fix.sat" => {
            |call| require(call.number(2) <= call.width(call.result), "the scale must be at most the operands' width")
        }
        "experimental.get.vector.length" => {
            |call| require(call.number(1) as i64 > 0, "the vector factor must be positive")
        }
        "vector.insert" => |call| call.is_part(call.ty(1), call.ty(0), call.number(2)),
        "vector.extract" => |call| call.is_part(call.result, call.ty(0), call.number(1)),
        "vector.splice.left" => {
            |call| require(call.number(2) < call.count(call.result), "the offset must lie within the vector")
        }
        "vector.splice.right" => {
            |call| require(call.number(2) <= call.count(call.result), "the offset must lie within the vector")
        }
        "vector.partial.reduce.add" | "vector.partial.reduce.fadd" => |call| {
            let divides = call.count(call.ty(1)).is_multiple_of(call.count(call.result));
            require(divides, "the input's length must be a multiple of the accumulator's")
        },
        "experimental.vector.match" => |call| {
            let fits = call.lane(call.ty(0)) == call.lane(call.ty(1)) && !call.is_scalable(call.ty(1));
            require(fits, "the second vector must be fixed, and have the element type of the first")
        },
        "matrix.column.major.load" => |call| call.is_strided(call.result, 1),
        "matrix.column.major.store" => |call| call.is_strided(call.ty(0), 2),
        "matrix.transpose" => |call| call.is_matrix(call.result, 1, 2),
        "matrix.multiply" => multiplies_matrices,
        "ptrmask" => mask_has_index_width,
        "lifetime.start" | "lifetime.end" => |call| {
            let is_slot = call.source(0).is_some_and(OpRef::is::<llvm::Alloca>)
                || matches!(call.site.values[0], ll::Value::Poison(_));
            require(is_slot, "only the result of an `llvm.alloca` has a lifetime")
        },
        "invariant.start" => |call| require(call.number(0) as i64 >= -1, "the size must be -1 or more"),
        "stackprotector" => {
            |call| require(call.source(1).is_some_and(OpRef::is::<llvm::Alloca>), "the slot must be an `llvm.alloca`")
        }
        "va_start" => {
            |call| require(call.cx.function.is_variadic, "only a variadic function has arguments to start at")
        }
        "thread.pointer" => |call| {
            let is_global =
                call.result.address_space(call.cx.llvm) == Some(call.cx.llvm.target.stated_layout.global_space);
            require(is_global, "the result must be in the address space of globals")
        },
        "get.dynamic.area.offset" => |call| {
            let layout = &call.cx.llvm.target.stated_layout;
            let is_as_wide = call.width(call.result) == layout.pointer(layout.alloca_space).bits.into();
            require(is_as_wide, "the result must be as wide as a pointer to the stack")
        },
        "preserve.array.access.index" | "preserve.struct.access.index" => |call| {
            let is_typed =
                call.has_attribute(0, |attribute| matches!(attribute, ll::Attribute::Type("elementtype", _)));
            require(is_typed, "the pointer must have an `llvm.elementtype`")
        },
        "localescape" => escapes_static_slots,
        "threadlocal.address" => |call| {
            let global = call.addressed(0).and_then(|global| global.attr("thread_local_"));
            require(global.is_some(), "the operand must be the address of a thread-local global")
        },
        "init.trampoline" => |call| {
            require(
                call.addressed(1).is_some_and(|op| op.has(Trait::Function)),
                "argument #1 must be the address of a function",
            )
        },
        "coro.id" => |call| {
            require(!call.site.values[3].is_local(), "the last argument must be null or the address of a constant")
        },
        "assume" => |call| {
            let is_plain = call.site.bundles.is_empty() || call.site.values[0] == ll::Value::bool(true);
            require(is_plain, "with operand bundles the condition must be `true`")?;
            call.site.bundles.iter().try_for_each(|(tag, operands)| call.is_assumption(*tag, operands))
        },
        _ if name.ends_with("element.unordered.atomic") => copies_aligned_elements,
        _ => return None,
    })
}

fn require(holds: bool, message: &str) -> Result<()> {
    ensure!(holds, "{message}");
    Ok(())
}

fn multiplies_matrices(call: &Call) -> Result<()> {
    call.is_matrix(call.ty(0), 2, 3)?;
    call.is_matrix(call.ty(1), 3, 4)?;
    call.is_matrix(call.result, 2, 4)?;
    require(
        (0..2).all(|index| call.lane(call.ty(index)) == call.lane(call.result)),
        "the matrices must have one element type",
    )
}

fn mask_has_index_width(call: &Call) -> Result<()> {
    let llvm = call.cx.llvm;
    let bits = llvm.target.stated_layout.pointer(call.lane(call.result).address_space(llvm).unwrap_or(0)).index_bits;
    ensure!(
        call.width(call.ty(1)) == u64::from(bits),
        "the mask must have {bits} bits, as an index of this pointer does"
    );
    Ok(())
}

fn escapes_static_slots(call: &Call) -> Result<()> {
    let (body, op) = (call.cx.body, call.cx.op);
    let is_first = |op: Op| body.block_of(op).is_some_and(|block| body.previous_block(block).is_none());
    require(is_first(op.id), "`llvm.localescape` must be in the entry block")?;
    let mut earlier = std::iter::successors(body.previous_op(op.id), |&op| body.previous_op(op));
    let is_repeat = |other| op.at(other).def() == op.def() && op.at(other).attr("intrin") == op.attr("intrin");
    require(!earlier.any(is_repeat), "a function can call `llvm.localescape` only once")?;
    let is_static = |index| {
        let slot = call.source(index).and_then(OpRef::get::<llvm::Alloca>);
        slot.is_some_and(|slot| !call.cx.value(slot.count).is_local() && !slot.inalloca)
            || call.site.values[index].is_zero()
    };
    require((0..call.site.values.len()).all(is_static), "only an `llvm.alloca` of constant size can escape")
}

fn copies_aligned_elements(call: &Call) -> Result<()> {
    let (llvm, size) = (call.cx.llvm, call.number(3));
    require(size.is_power_of_two(), "the element size must be a power of two")?;
    let is_enough = |attribute| matches!(attribute, ll::Attribute::Int("align", bytes) if bytes >= size);
    let is_aligned = |index| call.has_attribute(index, is_enough);
    let mut pointers = (0..2).filter(|&index| call.ty(index).address_space(llvm).is_some());
    require(pointers.all(is_aligned), "each pointer must have an `llvm.align` of at least the element size")
}

impl<'a> Call<'a> {
    fn ty(&self, index: usize) -> ll::Type {
        self.site.values[index].ty()
    }

    /// A constant argument. A negative one is huge.
    fn number(&self, index: usize) -> u64 {
        if let ll::Value::Int(_, value) = self.site.values[index] { value as u64 } else { 0 }
    }

    fn has_attribute(&self, index: usize, test: impl Fn(ll::Attribute) -> bool) -> bool {
        self.site.argument_attributes.get(index).is_some_and(|set| set.items(self.cx.llvm).iter().copied().any(test))
    }

    fn lane(&self, ty: ll::Type) -> ll::Type {
        ty.lane(self.cx.llvm)
    }

    /// The bits of a number, or of each element of a vector.
    fn width(&self, ty: ll::Type) -> u64 {
        self.lane(ty).number_width(self.cx.llvm).unwrap_or(0).into()
    }

    fn count(&self, vector: ll::Type) -> u64 {
        if let ll::TypeKind::Vector { count, .. } = *vector.kind(self.cx.llvm) { count.into() } else { 1 }
    }

    fn is_scalable(&self, vector: ll::Type) -> bool {
        matches!(vector.kind(self.cx.llvm), ll::TypeKind::Vector { is_scalable: true, .. })
    }

    /// The op that gives an operand, past the casts that export to nothing.
    fn source(&self, index: usize) -> Option<OpRef<'a>> {
        let (cx, mut value) = (self.cx, *self.cx.op.operands().get(index)?);
        loop {
            let source = cx.op.definition_of(value)?;
            match *source.operands() {
                [input] if cx.value(input) == cx.value(value) && !cx.is_in_dead_code => value = input,
                _ => return Some(source),
            }
        }
    }

    /// The global whose address an operand is.
    fn addressed(&self, index: usize) -> Option<OpRef<'a>> {
        self.cx.lookup(self.source(index)?.get::<llvm::AddressOf>()?.symbol)
    }

    fn is_part(&self, part: ll::Type, whole: ll::Type, position: u64) -> Result<()> {
        require(self.lane(part) == self.lane(whole), "the vectors must have one element type")?;
        let count = self.count(part);
        ensure!(position.is_multiple_of(count), "the position must be a multiple of the part's length, {count}");
        // How many elements a scalable vector has is known only at run time.
        let is_comparable = self.is_scalable(part) == self.is_scalable(whole);
        require(
            !is_comparable || position.saturating_add(count) <= self.count(whole),
            "the part must lie within the vector",
        )
    }

    /// `rows` and `columns` are the indices of arguments.
    fn is_matrix(&self, vector: ll::Type, rows: usize, columns: usize) -> Result<()> {
        let (rows, columns, count) = (self.number(rows), self.number(columns), self.count(vector));
        ensure!(
            rows.checked_mul(columns) == Some(count),
            "a matrix of {rows} by {columns} cannot have {count} elements"
        );
        Ok(())
    }

    fn is_strided(&self, matrix: ll::Type, stride: usize) -> Result<()> {
        let is_short =
            matches!(self.site.values[stride], ll::Value::Int(..)) && self.number(stride) < self.number(stride + 2);
        require(!is_short, "the stride must be at least the number of rows")?;
        require(self.width(self.ty(stride)) <= 64, "the stride must have at most 64 bits")?;
        self.is_matrix(matrix, stride + 2, stride + 3)
    }

    /// An operand bundle of `llvm.assume` states an attribute of its first operand, or of the function.
    fn is_assumption(&self, tag: ll::Str, operands: &[ll::Value]) -> Result<()> {
        let (llvm, tag) = (self.cx.llvm, self.cx.llvm.bytes(tag));
        let is_pointer = |value: &ll::Value| value.ty().address_space(llvm).is_some();
        let is_integer = |value: &ll::Value| value.ty().integer_width(llvm).is_some();
        let is_located = |most| match operands {
            [address, numbers @ ..] => {
                is_pointer(address) && (1..=most).contains(&numbers.len()) && numbers.iter().all(is_integer)
            }
            [] => false,
        };
        let (fits, wanted) = match (tag, ll::Attribute::lookup(tag)) {
            (b"ignore", _) => (true, ""),
            (b"separate_storage", _) => (operands.len() == 2 && operands.iter().all(is_pointer), "two pointers"),
            (b"align", _) => (is_located(2), "a pointer, an alignment and perhaps an offset"),
            (b"dereferenceable", _) => (is_located(1), "a pointer and a size"),
            (_, Some((_, ll::AttributeKind::Int, _))) => {
                (matches!(operands, [_, ll::Value::Int(..)]), "a value and a constant")
            }
            (b"nofree", _) | (_, Some((_, _, false))) => (operands.len() == 1, "one operand"),
            (_, Some(_)) => (operands.is_empty(), "no operands"),
            (_, None) => bail!("`{}` is not an attribute of LLVM, so it cannot be assumed", tag.escape_ascii()),
        };
        ensure!(fits, "the assumption `{}` takes {wanted}", tag.escape_ascii());
        Ok(())
    }
}
