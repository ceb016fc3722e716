//! DWARF expressions, which say how to compute a variable's value or address.

use rappel_core::prelude::*;

use super::dwarf::{ENCODINGS, OPERATIONS};

/// The code of `DW_OP_LLVM_convert`, whose second argument is an encoding.
pub const CONVERT: u32 = 0x1001;

attributes! {
    /// A program for DWARF's stack machine.
    Expression<'a> = "llvm.di_expression" {
        params { operations: &'a [Attr] }
        syntax (parse_expression, print_expression)
    }

    /// One step of an expression.
    Operation<'a> = "llvm.di_expression_elem" {
        params { opcode: u32, arguments: &'a [i64] }
        syntax (parse_operation, print_operation)
    }
}

fn parse_expression(p: &mut Parser) -> Result<Attr> {
    let mut operations = SmallVec::<[Attr; 8]>::new();
    p.expect("<")?;
    if p.eat("[") {
        p.separated(|p| {
            let (loc, operation) = (p.loc(), p.stripped_attr(Operation::DEF)?);
            ensure!(operation.is::<Operation>(p.ctx), at loc, "expected a `DW_OP_…` operation");
            operations.push(operation);
            Ok(())
        })?;
        p.expect("]")?;
    }
    p.expect(">")?;
    Ok(Expression { operations: &operations }.intern(p.ctx))
}

fn print_expression(p: &mut Printer, Expression { operations }: Expression) {
    let (open, close) = if operations.is_empty() { ("<", ">") } else { ("<[", "]>") };
    p.text(open).separated(operations, |p, &operation| _ = p.stripped_attr(operation)).text(close);
}

fn parse_operation(p: &mut Parser) -> Result<Attr> {
    let (opcode, mut arguments) = (OPERATIONS.parse(p)?, SmallVec::<[i64; 2]>::new());
    if p.eat("(") {
        p.separated(|p| {
            let is_encoding = opcode == CONVERT && !arguments.is_empty() && !p.at_number();
            let (loc, value) = (p.loc(), if is_encoding { ENCODINGS.parse(p)?.into() } else { p.integer::<i128>()? });
            ensure!((i64::MIN.into()..=u64::MAX.into()).contains(&value), at loc, "{value} does not fit in 64 bits");
            arguments.push(value as i64);
            Ok(())
        })?;
        p.expect(")")?;
    }
    Ok(Operation { opcode, arguments: &arguments }.intern(p.ctx))
}

fn print_operation(p: &mut Printer, Operation { opcode, arguments }: Operation) {
    p.text(OPERATIONS.name(opcode).unwrap_or_default());
    if arguments.is_empty() {
        return;
    }
    p.text("(").separated(arguments.iter().enumerate(), |p, (index, &value)| {
        match u32::try_from(value).ok().filter(|_| opcode == CONVERT && index > 0).and_then(|code| ENCODINGS.name(code))
        {
            Some(encoding) => p.text(encoding),
            None => p.int(value as u64),
        };
    });
    p.text(")");
}
