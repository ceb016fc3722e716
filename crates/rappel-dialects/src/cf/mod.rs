//! The `cf` dialect: branches between blocks.

use rappel_core::prelude::*;

/// The dialect's declarations.
pub static DIALECT: Dialect = Dialect { name: "cf", ops: &[OPS], ..Dialect::EMPTY };

ops! {
    /// Prints the message and aborts, unless the condition holds.
    Assert = "cf.assert" {
        operands { condition: I1 }
        attrs { message as "msg": Name }
        format "$condition `,` $message attr-dict"
    }

    /// Goes to a block.
    Br<'a> = "cf.br" {
        operands { values[*]: Any }
        successors { dest(values) }
        traits [Terminator, Pure]
        format "$dest (`(` $values^ `:` type($values) `)`)? attr-dict"
    }

    /// Goes to one of two blocks.
    CondBr<'a> = "cf.cond_br" {
        operands { condition: I1, true_values[*]: Any, false_values[*]: Any }
        attrs { branch_weights: Option<&'a [i32]> }
        successors { true_dest(true_values), false_dest(false_values) }
        traits [Terminator, Pure]
        format "$condition (`weights` `(` $branch_weights^ `)`)? `,`
                $true_dest (`(` $true_values^ `:` type($true_values) `)`)? `,`
                $false_dest (`(` $false_values^ `:` type($false_values) `)`)? attr-dict"
        verify has_two_weights
    }

    /// Goes to the block of the case that equals the flag, or else to the default one.
    Switch<'a> = "cf.switch" {
        operands { flag: AnyInteger, default_values[*]: Any, case_operands[*]: Any }
        attrs { case_values: Option<Attr>, case_operand_segments: &'a [i32] }
        successors { default_dest(default_values), case_dests[*](case_operands by case_operand_segments) }
        traits [Terminator, Pure]
        syntax (parse_switch, print_switch)
        verify cases_match
    }
}

impl<'a> Switch<'a> {
    /// Each case's value, block and operands.
    pub fn cases(self, ctx: &Context) -> impl Iterator<Item = (Attr, Block, &'a [Value])> {
        let values =
            self.case_values.and_then(|values| values.as_dense(ctx)).into_iter().flat_map(|dense| dense.elements(ctx));
        let mut rest = self.case_operands;
        let operands =
            self.case_operand_segments.iter().map(move |&size| rest.split_off(..size as usize).unwrap_or_default());
        values.zip(self.case_dests).zip(operands).map(|((value, &dest), operands)| (value, dest, operands))
    }
}

fn parse_switch(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (ctx, flag, ty) = (p.ctx, p.operand()?, p.colon_type()?);
    ensure!(ty.is_integer(ctx), "the flag must be an integer, but its type is `{}`", ctx.show(ty));
    let flag = p.resolve(flag, ty)?;
    p.expect(",")?;
    p.expect("[")?;
    p.expect_keyword("default")?;
    p.expect(":")?;
    let (default_dest, default_values) = p.successor_with_operands()?;
    let (mut values, mut dests, mut operands, mut segments) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    while p.eat(",") {
        values.push(ctx.big_int(ty, p.integer::<i128>()?.into()));
        p.expect(":")?;
        let (dest, passed) = p.successor_with_operands()?;
        dests.push(dest);
        segments.push(passed.len() as i32);
        operands.extend(passed);
    }
    p.expect("]")?;
    p.attr_dict(state)?;
    let switch = Switch {
        flag,
        default_values: &default_values,
        case_operands: &operands,
        case_values: (!values.is_empty()).then(|| ctx.dense_of(ctx.vector_type(&[values.len() as i64], ty), values)),
        case_operand_segments: &segments,
        default_dest,
        case_dests: &dests,
    };
    state.fill(ctx, switch);
    Ok(())
}

fn print_switch(p: &mut Printer, op: Switch) {
    let ctx = p.ctx;
    p.text(" ").value(op.flag).text(" : ").types_of(&[op.flag]).text(", [").newline();
    p.text("  default: ").successor_with_operands(op.default_dest, op.default_values);
    for (value, dest, operands) in op.cases(ctx) {
        // MLIR prints a case as unsigned, and as at most 64 bits.
        let mut bytes = Vec::new();
        value.append_bytes(ctx, &mut bytes);
        let unsigned = u64::try_from(num_bigint::BigUint::from_bytes_le(&bytes)).unwrap_or(u64::MAX);
        p.text(",").newline().text("  ").int(unsigned).text(": ").successor_with_operands(dest, operands);
    }
    if op.case_values.is_some() {
        p.newline();
    }
    p.text("]").attr_dict(&["case_values", "case_operand_segments"]);
}

fn has_two_weights(_: &Verifier, op: CondBr) -> Result<()> {
    let count = op.branch_weights.map_or(0, <[i32]>::len);
    ensure!(count == 0 || count == 2, "there must be a weight for each of the 2 successors, but there are {count}");
    Ok(())
}

fn cases_match(cx: &Verifier, op: Switch) -> Result<()> {
    let (ctx, count) = (cx.ctx, op.case_dests.len() as u64);
    let Some(values) = op.case_values else {
        ensure!(count == 0, "there are {count} cases, but no `case_values`");
        return Ok(());
    };
    let Some(values) = values.as_dense(ctx) else { bail!("`case_values` must be dense integers") };
    ensure!(
        values.element_type(ctx) == cx.ty(op.flag),
        "the cases must have the flag's type, `{}`",
        cx.show(cx.ty(op.flag))
    );
    ensure!(values.count(ctx) == count, "there are {count} cases, but {} values", values.count(ctx));
    Ok(())
}
