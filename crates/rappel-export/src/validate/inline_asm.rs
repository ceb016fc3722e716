//! The constraints of inline assembly, which must describe its operands and results.

use rappel_core::prelude::*;
use rappel_dialects::llvm;

use super::Checker;
use super::calls::check_passed;

/// In the order in which they must come.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Role {
    Output,
    Input,
    Clobber,
}

#[derive(Clone, Copy)]
struct Constraint {
    role: Role,
    /// Whether the operand is the address of what is meant.
    is_indirect: bool,
    /// Whether an input must share this output's place.
    is_tied: bool,
}

pub(super) fn check_inline_asm(cx: &mut Checker, op: llvm::InlineAsm) -> Result<()> {
    let (ctx, text, mut constraints) = (cx.ctx, op.constraints.bytes(cx.ctx), Vec::new());
    for spelled in text.split(|&byte| byte == b',').filter(|_| !text.is_empty()) {
        let Some(next) = parse(spelled, &mut constraints) else {
            bail!("`{}` is not a constraint", spelled.escape_ascii())
        };
        let is_in_order = constraints.last().is_none_or(|last| last.role <= next.role);
        ensure!(is_in_order, "the constraints must list outputs, then inputs, then clobbers");
        constraints.push(next);
    }
    let is_result = |constraint: &&Constraint| constraint.role == Role::Output && !constraint.is_indirect;
    let outputs = constraints.iter().filter(is_result).count();
    let fits = match cx.op.result_types() {
        &[ty] if ty.is::<llvm::Struct>(ctx) => {
            outputs > 1 && llvm::struct_fields(ctx, ty).map(<[Type]>::len) == Some(outputs)
        }
        &[ty] if ty.is::<llvm::Void>(ctx) => outputs == 0,
        types => types.len() == outputs,
    };
    ensure!(
        fits,
        "the constraints have {outputs} outputs, and the result must be nothing for 0, a value for 1, and else a struct"
    );
    let passed = constraints.iter().filter(|constraint| constraint.role != Role::Clobber && !is_result(constraint));
    let (wanted, found, attrs) =
        (passed.clone().count(), op.arguments.len(), crate::ops::calls::operand_dictionaries(cx.op));
    ensure!(wanted == found, "the constraints describe {wanted} operands, but there are {found}");
    ensure!(attrs.len() <= found, "`operand_attrs` has {} entries for {found} operands", attrs.len());
    for (index, (constraint, &argument)) in passed.zip(op.arguments).enumerate() {
        let has_pointee = attrs.get(index).is_some_and(|attrs| attrs.entry(ctx, "elementtype").is_some());
        let is_valid =
            has_pointee == constraint.is_indirect && (!has_pointee || llvm::is_pointer(ctx, cx.ty(argument)));
        ensure!(is_valid, "operand #{index} must be a pointer with an `elementtype` just if its constraint has a `*`");
    }
    let results = cx.op.result_types().iter().copied().filter(|ty| !ty.is::<llvm::Void>(ctx));
    check_passed(cx, &cx.op.operand_types().collect::<Types>(), &results.collect::<Types>(), || false)
}

/// A role, modifiers, and then codes: letters, `{registers}`, or the number of an output to share.
fn parse(text: &[u8], earlier: &mut [Constraint]) -> Option<Constraint> {
    let (role, mut rest) = match text {
        [b'=', rest @ ..] => (Role::Output, rest),
        [b'~', b'{', ..] => (Role::Clobber, &text[1..]),
        // A label needs `callbr`, which the dialect lacks.
        [b'~' | b'!', ..] => return None,
        _ => (Role::Input, text),
    };
    let is_indirect = rest.strip_prefix(b"*").map(|after| rest = after).is_some();
    let modifiers = rest.split_off(..rest.iter().position(|byte| !b"&%#*".contains(byte))?)?;
    if !matches!((modifiers, role), (b"" | b"%", _) | (b"&" | b"&%" | b"%&", Role::Output)) {
        return None;
    }
    let (has_alternatives, mut shared) = (rest.contains(&b'|'), Vec::new());
    while let Some(&first) = rest.first() {
        let length = match first {
            b'{' => rest.iter().position(|&byte| byte == b'}')? + 1,
            b'0'..=b'9' => rest.iter().take_while(|byte| byte.is_ascii_digit()).count(),
            b'^' => 3,
            b'@' => 2 + char::from(*rest.get(1)?).to_digit(10).filter(|&length| length > 0)? as usize,
            _ => 1,
        };
        let code = rest.split_off(..length)?;
        if first.is_ascii_digit() {
            shared.push(str::from_utf8(code).ok()?.parse::<usize>().ok()?);
        }
    }
    shared.dedup();
    for index in shared {
        let output = earlier.get_mut(index).filter(|output| output.role == Role::Output && role == Role::Input)?;
        if !has_alternatives && std::mem::replace(&mut output.is_tied, true) {
            return None;
        }
    }
    Some(Constraint { role, is_indirect, is_tied: false })
}
