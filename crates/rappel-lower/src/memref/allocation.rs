//! Buffers on the heap and on the stack.

use rappel_dialects::llvm::{self, ICmpPredicate, NoWrap, intrinsics};
use rappel_dialects::nvvm::MemorySpace;
use rappel_dialects::{index_list, memref};
use rappel_llvm::Os;

use super::{checked, in_space, product, ranked, replace_with_buffer, unranked};
use crate::func::BarePointers;
use crate::gpu::check_allocation;
use crate::prelude::*;

/// What `malloc` guarantees on every target.
const MALLOC_ALIGNMENT: i64 = 8;
/// The least that `aligned_alloc` is asked for, which suits any scalar.
const LEAST_ALIGNMENT: i64 = 16;

pub fn register(table: &mut Patterns) {
    table.add(lower_alloc);
    table.add(lower_alloca);
    table.add(lower_realloc);
    table.add(lower_dealloc);
    table.add(lower_scope);
}

/// The elements that a buffer needs around its aligned pointer. Only a negative stride or offset reaches below it.
pub struct Extent {
    pub below: Value,
    pub above: Value,
}

pub const UNKNOWN_LAYOUT: &str = "a buffer cannot be made for a layout whose offset or strides are not all known";

pub(crate) fn known_layout(ctx: &Context, memref: MemRefType) -> Option<Strides> {
    memref.strides(ctx).filter(|layout| layout.offset != DYNAMIC && !layout.strides.contains(&DYNAMIC))
}

impl Extent {
    /// `None` if the type does not tell the layout.
    pub fn of(cx: &mut Lowering, memref: MemRefType, sizes: &[Value]) -> Result<Option<Self>> {
        if memref.layout.is_none() {
            return Ok(Some(Self { below: cx.index(0), above: product(cx, sizes)? }));
        }
        let Some(layout) = known_layout(cx.ctx, memref) else { return Ok(None) };
        let (mut below, mut above) = (cx.index(-layout.offset), cx.index(layout.offset.saturating_add(1)));
        for (&size, &stride) in sizes.iter().zip(&layout.strides) {
            let (one, step) = (cx.index(1), cx.index(stride.abs()));
            let last = cx.sub(size, one).and_then(|last| at_least_zero(cx, last))?;
            let (reach, side) = (cx.mul(last, step)?, if stride < 0 { &mut below } else { &mut above });
            *side = cx.add(*side, reach)?;
        }
        Ok(Some(Self { below: at_least_zero(cx, below)?, above: at_least_zero(cx, above)? }))
    }

    /// The elements to put below the aligned pointer so that it is as aligned as the buffer's start.
    pub fn padding(&self, cx: &mut Lowering, alignment: Option<i64>) -> Result<Value> {
        round_up(cx, self.below, alignment.unwrap_or(1))
    }
}

fn at_least_zero(cx: &mut Lowering, lhs: Value) -> Result<Value> {
    let rhs = cx.index(0);
    match cx.known_int(lhs) {
        Some(known) => Ok(if known < 0 { rhs } else { lhs }),
        None => cx.emit_as(intrinsics::SMax { lhs, rhs }, Type::INDEX),
    }
}

/// What `value` lacks to be a multiple of a power of two.
fn shortfall(cx: &mut Lowering, value: Value, multiple: i64) -> Result<Value> {
    if let Some(known) = cx.known_int(value).or((multiple == 1).then_some(0)) {
        return Ok(cx.index(known.wrapping_neg() & (multiple - 1)));
    }
    let (zero, rhs) = (cx.index(0), cx.index(multiple - 1));
    cx.sub(zero, value).and_then(|lhs| cx.emit_as(llvm::And { lhs, rhs }, Type::INDEX))
}

fn round_up(cx: &mut Lowering, value: Value, multiple: i64) -> Result<Value> {
    shortfall(cx, value, multiple).and_then(|shortfall| cx.add(value, shortfall))
}

/// The alignment that LLVM takes for granted when it loads a vector.
fn vector_alignment(cx: &mut Lowering, element: Type) -> Result<Option<i64>> {
    let Some(vector) = element.as_vector(cx.ctx) else { return Ok(None) };
    let bits = u64::from(cx.convert(vector.element)?.bit_width(cx.ctx).unwrap_or(64));
    let row_bits = bits.saturating_mul(vector.shape.last().map_or(1, |length| length.unsigned_abs()));
    Ok(Some(row_bits.div_ceil(8).next_power_of_two() as i64).filter(|&bytes| bytes > MALLOC_ALIGNMENT))
}

/// Calls a function that takes C's `size_t` and gives an address. A pass does not know the target, and passes `index`.
pub(crate) fn call_allocator(cx: &mut Lowering, name: &str, sizes: &[Value]) -> Result<Value> {
    let (ctx, mut arguments) = (cx.ctx, Values::from_slice(sizes));
    let size_type = ctx.integer_type(cx.options.target.pointer_bits());
    if size_type != cx.index_type() {
        let declared = cx.symbols.get(ctx.name(name)).map(|symbol| cx.lowered_type_of(symbol)).transpose()?.flatten();
        let declared = declared.and_then(|ty| ty.get::<llvm::Function>(ctx)?.inputs.first().copied());
        if declared.map_or(cx.options.is_complete, |declared| declared == size_type) {
            arguments = sizes.iter().map(|&size| cx.resize(size, size_type, false)).collect::<Result<_>>()?;
        }
    }
    cx.call_external(name, &arguments, Some(cx.pointer)).map(Option::unwrap_or_default)
}

/// A bare pointer stands for both of a memref's, so a buffer that may travel as one must start at its aligned pointer.
fn uses_aligned_alloc(cx: &mut Lowering, alignment: Option<i64>, padding: Value) -> Result<bool> {
    let (is_padded, triple) = (cx.known_int(padding) != Some(0), &cx.options.target.triple);
    let has_gap = alignment > Some(MALLOC_ALIGNMENT) && !cx.options.aligned_alloc;
    if !is_padded && !has_gap {
        return Ok(cx.options.aligned_alloc);
    }
    let (bare, has_aligned_alloc) = (BarePointers::of(cx), !triple.is_ptx() && triple.os != Os::Windows);
    ensure!(
        bare < BarePointers::Results || (has_aligned_alloc && !is_padded),
        "a function of this module returns a bare pointer, by which this buffer could not be freed: {}",
        if is_padded { "its layout reaches below that address" } else { "the target has no `aligned_alloc`" }
    );
    Ok(cx.options.aligned_alloc || (has_gap && has_aligned_alloc && bare > BarePointers::None))
}

/// Gives the allocated and the aligned pointer of a buffer for the op's result. `checked` has its sizes, if a failure
/// must stop the program.
fn allocate(
    cx: &mut Lowering,
    extent: &Extent,
    alignment: Option<i64>,
    checked: Option<&[Value]>,
) -> Result<[Value; 2]> {
    check_allocation(cx, MemorySpace::Global)?;
    let (element, pointer) = (ranked(cx, cx.result_type()).element, cx.data_pointer_type(cx.result_type())?);
    let (alignment, element_size) = (alignment.max(vector_alignment(cx, element)?), cx.size_of(element)?);
    let padding = extent.padding(cx, alignment)?;
    let size = cx.add(padding, extent.above).and_then(|count| cx.mul(count, element_size))?;
    let is_too_large = checked.map(|sizes| checked::overflows(cx, sizes, element_size)).transpose()?;
    let call_allocator = |cx: &mut Lowering, name, arguments: &[Value]| match is_too_large {
        Some(is_too_large) => checked::allocate(cx, name, arguments, is_too_large),
        None => call_allocator(cx, name, arguments),
    };
    let (allocated, start) = if uses_aligned_alloc(cx, alignment, padding)? {
        let alignment = alignment.unwrap_or(0).max(LEAST_ALIGNMENT);
        let name = if cx.options.generic_allocators { "_mlir_memref_to_llvm_aligned_alloc" } else { "aligned_alloc" };
        let arguments = [cx.index(alignment), round_up(cx, size, alignment)?];
        let allocated = call_allocator(cx, name, &arguments)?;
        (allocated, allocated)
    } else {
        let slack = cx.index(alignment.map_or(0, |alignment| alignment - 1));
        let (name, size) =
            (if cx.options.generic_allocators { "_mlir_memref_to_llvm_alloc" } else { "malloc" }, cx.add(size, slack)?);
        let allocated = call_allocator(cx, name, &[size])?;
        let address = cx.emit_as(llvm::PtrToInt { value: allocated }, Type::INDEX)?;
        let gap = shortfall(cx, address, alignment.unwrap_or(1))?;
        (allocated, cx.offset_address(allocated, gap, Type::I8, NoWrap::NONE)?)
    };
    let aligned = cx.offset_address(start, padding, element, NoWrap::NONE)?;
    Ok([in_space(cx, allocated, pointer)?, in_space(cx, aligned, pointer)?])
}

fn lower_alloc(cx: &mut Lowering, op: memref::Alloc) -> Result<Outcome> {
    let memref = ranked(cx, cx.result_type());
    let sizes = index_list::values(cx, memref.shape, op.sizes);
    let Some(extent) = Extent::of(cx, memref, &sizes)? else { return cx.refuse(UNKNOWN_LAYOUT) };
    let checked = cx.op().attr(memref::CHECKED).map(|_| &sizes[..]);
    let pointers = allocate(cx, &extent, op.alignment, checked)?;
    replace_with_buffer(cx, pointers, sizes)
}

fn lower_alloca(cx: &mut Lowering, op: memref::Alloca) -> Result<Outcome> {
    check_allocation(cx, MemorySpace::Local)?;
    let (memref, pointer) = (ranked(cx, cx.result_type()), cx.data_pointer_type(cx.result_type())?);
    let (sizes, element) = (index_list::values(cx, memref.shape, op.sizes), cx.convert(memref.element)?);
    let Some(extent) = Extent::of(cx, memref, &sizes)? else { return cx.refuse(UNKNOWN_LAYOUT) };
    let alignment = at_least_natural(cx, op.alignment, memref.element)?;
    let padding = extent.padding(cx, op.alignment)?;
    let count = cx.add(padding, extent.above)?;
    let fixed = cx.known_int(count).and_then(|count| u64::try_from(count).ok()).filter(|_| pointer == cx.pointer);
    let has_slot =
        |&count: &u64| room_for(cx, count, memref.element, alignment).is_some_and(|bytes| cx.claims_slot(bytes));
    let start = match fixed.filter(has_slot) {
        Some(count) => cx.stack_slot(llvm::array(cx.ctx, count, element), alignment)?,
        None => cx.emit_as(llvm::Alloca { count, element, alignment, inalloca: false }, pointer)?,
    };
    let aligned = cx.offset_address(start, padding, element, NoWrap::NONE)?;
    replace_with_buffer(cx, [start, aligned], sizes)
}

/// About how many bytes of the stack these elements take, if they are numbers or vectors.
fn room_for(cx: &Lowering, count: u64, element: Type, alignment: Option<u64>) -> Option<u64> {
    let lanes = element
        .as_vector(cx.ctx)
        .map_or(Some(1), |vector| element.element_count(cx.ctx).filter(|_| !vector.is_scalable()))?;
    let size = element.lane(cx.ctx).dense_size(cx.ctx)? as u64;
    count.checked_mul(lanes)?.checked_mul(size)?.checked_add(alignment.unwrap_or(0))
}

/// An alignment below the element's own would make every load of it undefined.
pub fn at_least_natural(cx: &mut Lowering, alignment: Option<i64>, element: Type) -> Result<Option<u64>> {
    let Some(alignment) = alignment else { return Ok(None) };
    let scalar = cx.convert(element.complex_part(cx.ctx).unwrap_or(element))?.bit_width(cx.ctx);
    let natural =
        scalar.map_or(MALLOC_ALIGNMENT, |bits| LEAST_ALIGNMENT.min(bits.div_ceil(8).next_power_of_two().into()));
    Ok(Some(alignment.max(vector_alignment(cx, element)?.unwrap_or(natural)).unsigned_abs()))
}

fn release(cx: &mut Lowering, memref: Value) -> Result<()> {
    let allocated = unranked::pointer(cx, memref, 0)?;
    let name = if cx.options.generic_allocators { "_mlir_memref_to_llvm_free" } else { "free" };
    in_space(cx, allocated, cx.pointer).and_then(|address| cx.call_external(name, &[address], None)).map(drop)
}

fn lower_dealloc(cx: &mut Lowering, op: memref::Dealloc) -> Result<Outcome> {
    release(cx, op.memref)?;
    cx.replace(&[])
}

/// A buffer that does not grow stays where it is, unless it may lack the alignment that is asked for.
fn lower_realloc(cx: &mut Lowering, op: memref::Realloc) -> Result<Outcome> {
    let (memref, old) = (ranked(cx, cx.result_type()), cx.descriptor(op.source)?);
    let sizes = index_list::values(cx, memref.shape, op.size.as_slice());
    let grows = match (cx.known_int(sizes[0]), cx.known_int(old.sizes[0])) {
        (Some(new), Some(old)) => cx.int(Type::I1, (new > old).into()),
        _ => cx.compare(ICmpPredicate::Ugt, sizes[0], old.sizes[0])?,
    };
    let moves = if op.alignment.is_some() { cx.int(Type::I1, 1) } else { grows };
    let pointers = cx.if_else(moves, &[cx.ty(old.aligned); 2], &mut |cx, moves| {
        if !moves {
            return Ok(smallvec![old.allocated, old.aligned]);
        }
        let extent = Extent { below: cx.index(0), above: sizes[0] };
        let new = allocate(cx, &extent, op.alignment, None)?;
        let (count, element_size) = (cx.select(grows, old.sizes[0], sizes[0])?, cx.size_of(memref.element)?);
        cx.mul(count, element_size).and_then(|length| cx.copy_bytes(new[1], old.aligned, length))?;
        release(cx, op.source).map(|()| Values::from_slice(&new))
    })?;
    replace_with_buffer(cx, [pointers[0], pointers[1]], sizes)
}

fn lower_scope(cx: &mut Lowering, op: memref::AllocaScope) -> Result<Outcome> {
    let pointer = cx.emit_as(intrinsics::StackSave {}, cx.pointer)?;
    let results = cx.inline_block(op.body, &[])?;
    cx.effect(intrinsics::StackRestore { pointer })?;
    cx.replace(&results)
}
