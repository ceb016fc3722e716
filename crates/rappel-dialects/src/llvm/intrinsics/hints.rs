//! Intrinsics that tell the optimiser or a debugger something, and traps.

use rappel_core::checked_attrs;
use rappel_core::declare::Codec;
use rappel_core::prelude::*;

use super::rules::*;
use crate::llvm::call_syntax::Bundles;
use crate::llvm::calls::check_bundles;
use crate::llvm::debug_info::{AnyExpression, Expression, Label, LocalVariable};
use crate::llvm::is_compatible_outside;

ops! {
    /// Promises that the condition holds, and what the operand bundles say.
    Assume<'a> = "llvm.intr.assume" {
        operands { condition: I1, bundle_operands[*]: Compatible }
        attrs { bundle_sizes as "op_bundle_sizes": &'a [i32], bundle_tags as "op_bundle_tags": Option<&'a [Attr]> }
        syntax (parse_assume, print_assume)
        verify has_valid_bundles
    }

    /// Gives `value`, which is likely to be `expected`.
    Expect = "llvm.intr.expect" {
        operands { value: SignlessInteger, expected: SameAs(value) }
        results { result: SameAs(value) }
        traits [Pure]
        format "$value `,` $expected attr-dict `:` type($value)"
    }

    /// Gives `value`, which is `expected` with some probability.
    ExpectWithProbability = "llvm.intr.expect.with.probability" {
        operands { value: SignlessInteger, expected: SameAs(value) }
        attrs { probability as "prob": Double }
        results { result: SameAs(value) }
        traits [Pure]
        format "$value `,` $expected `,` $probability attr-dict `:` type($value)"
    }

    /// Gives its operand.
    SsaCopy = "llvm.intr.ssa.copy" {
        operands { value: Any }
        results { result: SameAs(value) }
        traits [Pure]
        format "$value attr-dict `:` type($value)"
        verify gives_llvm_type
    }

    /// Whether the optimiser can tell that the value is a constant.
    IsConstant = "llvm.intr.is.constant" {
        operands { value: Compatible }
        results { result: I1 }
        traits [Pure]
    }

    /// Attaches a string to a local variable.
    VarAnnotation = "llvm.intr.var.annotation" {
        operands { value: AnyPointer, annotation: AnyPointer, file: SameAs(annotation), line: I32, arguments: SameAs(annotation) }
    }

    /// Attaches a string to a pointer, and gives the pointer.
    PtrAnnotation = "llvm.intr.ptr.annotation" {
        operands { value: AnyPointer, annotation: AnyPointer, file: SameAs(annotation), line: I32, arguments: SameAs(annotation) }
        results { result: SameAs(value) }
    }

    /// Attaches a string to an integer, and gives the integer.
    Annotation = "llvm.intr.annotation" {
        operands { value: SignlessInteger, annotation: AnyPointer, file: SameAs(annotation), line: I32 }
        results { result: SameAs(value) }
    }

    /// The number that a landing pad gives for an exception type.
    EhTypeIdFor = "llvm.intr.eh.typeid.for" {
        operands { type_info: AnyPointer }
        results { result: Compatible }
        format "$type_info attr-dict `:` functional-type(operands, results)"
    }

    /// Stops the program.
    Trap = "llvm.intr.trap",
    /// Stops in the debugger.
    DebugTrap = "llvm.intr.debugtrap" {
        format "attr-dict"
    }

    /// Stops the program, with a number for the undefined behaviour that was found.
    UbsanTrap = "llvm.intr.ubsantrap" {
        attrs { failure_kind as "failureKind": i8 }
        syntax (parse_ubsan_trap, print_ubsan_trap)
    }

    /// Says at which address a source variable lies.
    DbgDeclare = "llvm.intr.dbg.declare" {
        operands { value: AnyPointer }
        attrs { variable as "varInfo": Is<LocalVariable>, expression as "locationExpr": LocationExpression = None }
        format "qualified($variable) (qualified($expression)^)? `=` $value `:` type($value) attr-dict"
    }

    /// Says what value a source variable has from here on.
    DbgValue = "llvm.intr.dbg.value" {
        operands { value: Compatible }
        attrs { variable as "varInfo": Is<LocalVariable>, expression as "locationExpr": LocationExpression = None }
        format "qualified($variable) (qualified($expression)^)? `=` $value `:` type($value) attr-dict"
    }

    /// Says that a source label is here.
    DbgLabel = "llvm.intr.dbg.label" {
        attrs { label: Is<Label> }
        format "$label attr-dict"
    }
}

checked_attrs! {
    /// An `f64`.
    Double = Codec::new("an `f64`", |ctx, attr| attr.as_float_bits(ctx).is_some() && attr.ty(ctx) == Some(Type::F64))
        .spelled(|p| p.attr_of_type(Type::F64), |p, attr| _ = p.attr_without_type(attr));
}

/// An expression, where `None` is the empty one.
pub struct LocationExpression;

rappel_core::field_types! {
    LocationExpression => Option<Attr>, AnyExpression::CODEC, |_, attr| Some(Some(attr)),
    |expression, ctx| expression.or_else(|| Some(Expression::default().intern(ctx)));
}

/// `%condition ["tag"(%a : type)] : i1`
fn parse_assume(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (condition, bundles, ty) = (p.operand()?, Bundles::parse(p)?, p.colon_type()?);
    let condition = p.resolve(condition, ty)?;
    p.attr_dict(state)?;
    let (bundle_operands, bundle_sizes) = (&bundles.operands[..], &bundles.sizes[..]);
    state.fill(p.ctx, Assume { condition, bundle_operands, bundle_sizes, bundle_tags: bundles.tags() });
    Ok(())
}

fn print_assume(p: &mut Printer, op: Assume) {
    Bundles::print(p.text(" ").value(op.condition), op.bundle_operands, op.bundle_sizes, op.bundle_tags);
    p.text(" : i1").attr_dict(&["op_bundle_sizes", "op_bundle_tags"]);
}

fn has_valid_bundles(_: &Verifier, op: Assume) -> Result<()> {
    check_bundles(op.bundle_operands, op.bundle_sizes, op.bundle_tags)
}

fn gives_llvm_type(cx: &Verifier, _: ()) -> Result<()> {
    ensure!(is_compatible_outside(cx.ctx, cx.result_type()), "`{}` is not a type of LLVM", cx.show(cx.result_type()));
    Ok(())
}

/// `<{failureKind = 1 : i8}>`
fn parse_ubsan_trap(p: &mut Parser, state: &mut OpState) -> Result<()> {
    p.enclosed("<", ">", |p| p.attr_dict(state))?;
    p.attr_dict(state)
}

fn print_ubsan_trap(p: &mut Printer, op: UbsanTrap) {
    p.text(" <{failureKind = ").int(op.failure_kind).text(" : i8}>").attr_dict(&["failureKind"]);
}
