//! Memory from OpenMP's allocators, and on devices.

use rappel_core::prelude::*;

use super::clauses::IntLike;

ops! {
    /// Asks that some variables get their memory from an allocator.
    AllocateDir<'a> = "omp.allocate_dir" {
        operands { variables[*]: Any, allocator[?]: I64 }
        attrs { align: Option<i64> }
        format "`(` $variables `:` type($variables) `)`
                oilist(`align` `(` $align `)` | `allocator` `(` $allocator `)`) attr-dict"
        verify check_alignment
    }

    /// Gives the address of new memory on a device, for as many elements as the product of `lengths` and `shape`.
    TargetAllocMem<'a> = "omp.target_allocmem" {
        operands { device: AnyInteger, lengths[*]: IntLike, shape[*]: IntLike }
        attrs { element as "in_type": Type, uniq_name: Option<Name>, bindc_name: Option<Name> }
        results { result: I64 }
        syntax (parse_allocation, print_allocation)
    }

    /// Frees what an `omp.target_allocmem` gave.
    TargetFreeMem = "omp.target_freemem" {
        operands { device: AnyInteger, memory: I64 }
        format "$device `,` $memory attr-dict `:` type($device) `,` type($memory)"
    }
}

fn check_alignment(_: &Verifier, op: AllocateDir) -> Result<()> {
    ensure!(op.align.is_none_or(|bytes| bytes > 0 && bytes.count_ones() == 1), "`align` must be a power of two");
    Ok(())
}

/// `%device : type, element(%length, … : types), %size, … : types`. Sizes of type `index` need no types.
fn parse_allocation(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (device, device_type) = (p.operand()?, p.colon_type()?);
    let (device, element) = (p.resolve(device, device_type)?, p.expect(",").and_then(|()| p.ty())?);
    let lengths = if p.at("(") { p.enclosed("(", ")", Parser::typed_values)? } else { default() };
    let mut shape = Values::new();
    if p.eat(",") {
        let sizes = p.operands()?;
        let types = if p.eat(":") { p.types()? } else { Types::from_elem(Type::INDEX, sizes.len()) };
        shape = p.resolve_each(&sizes, &types)?;
    }
    state.fill(p.ctx, TargetAllocMem { device, lengths: &lengths, shape: &shape, element, ..default() });
    state.results.push(Type::I64);
    p.attr_dict(state)
}

fn print_allocation(p: &mut Printer, op: TargetAllocMem) {
    p.text(" ").value(op.device).text(" : ").types_of(&[op.device]).text(", ").ty(op.element);
    if !op.lengths.is_empty() {
        p.text("(").values(op.lengths).text(" : ").types_of(op.lengths).text(")");
    }
    if !op.shape.is_empty() {
        p.text(", ").values(op.shape);
    }
    if op.shape.iter().any(|&size| p.type_of(size) != Type::INDEX) {
        p.text(" : ").types_of(op.shape);
    }
    p.attr_dict(&["in_type", "operandSegmentSizes"]);
}
