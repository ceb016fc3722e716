//! Branches, returns and exceptions.

use rappel_core::prelude::*;

use super::attributes::BlockTagAttr;
use super::calls::split_by_sizes;
use super::constraints::*;
use super::metadata::loops::LoopAnnotation;

ops! {
    /// Goes to a block.
    Br<'a> = "llvm.br" {
        operands { values[*]: Compatible }
        attrs { loop_annotation: Option<Is<LoopAnnotation<'a>>> }
        successors { dest(values) }
        traits [Terminator, Pure]
        format "$dest (`(` $values^ `:` type($values) `)`)? attr-dict"
    }

    /// Goes to one of two blocks.
    CondBr<'a> = "llvm.cond_br" {
        operands { condition: I1, true_values[*]: Compatible, false_values[*]: Compatible }
        attrs { branch_weights: Option<&'a [i32]>, loop_annotation: Option<Is<LoopAnnotation<'a>>> }
        successors { true_dest(true_values), false_dest(false_values) }
        traits [Terminator, Pure]
        format "$condition (`weights` `(` $branch_weights^ `)`)? `,`
                $true_dest (`(` $true_values^ `:` type($true_values) `)`)? `,`
                $false_dest (`(` $false_values^ `:` type($false_values) `)`)? attr-dict"
    }

    /// Goes to the block of the case that equals the flag, or else to the default one.
    Switch<'a> = "llvm.switch" {
        operands { flag: SignlessInteger, default_values[*]: Any, case_operands[*]: Any }
        attrs { case_values: Option<Attr>, case_operand_segments: &'a [i32], branch_weights: Option<&'a [i32]> }
        successors { default_dest(default_values), case_dests[*](case_operands by case_operand_segments) }
        traits [Terminator, Pure]
    }

    /// Goes to the block at an address, which is one of `dests`.
    IndirectBr<'a> = "llvm.indirectbr" {
        operands { address: AnyPointer, values[*]: Any }
        attrs { segments as "indbr_operand_segments": &'a [i32] }
        successors { dests[*](values by segments) }
        traits [Terminator, Pure]
    }

    /// Marks its block, so that `llvm.blockaddress` can name it.
    BlockTag = "llvm.blocktag" {
        attrs { tag: Is<BlockTagAttr> }
        format "$tag attr-dict"
    }

    /// Leaves a function, or gives an initializer's value.
    Return = "llvm.return" {
        operands { value[?]: Compatible }
        traits [Terminator, Pure]
        format "attr-dict ($value^ `:` type($value))?"
    }

    /// Marks a place that the program never reaches.
    Unreachable = "llvm.unreachable" {
        traits [Terminator]
        format "attr-dict"
    }

    /// Receives an exception. A clause of array type is a filter, and any other is a type to catch.
    LandingPad<'a> = "llvm.landingpad" {
        operands { clauses[*]: Compatible }
        attrs { cleanup: Unit }
        results { result: Compatible }
    }

    /// Throws on the exception that a landing pad received.
    Resume = "llvm.resume" {
        operands { value: Compatible }
        traits [Terminator]
        format "$value attr-dict `:` type($value)"
    }
}

impl<'a> Switch<'a> {
    /// Each case's value, block and operands.
    pub fn cases(self, ctx: &'a Context) -> impl Iterator<Item = (Attr, Block, &'a [Value])> {
        let values =
            self.case_values.and_then(|values| values.as_dense(ctx)).into_iter().flat_map(|dense| dense.elements(ctx));
        let operands = split_by_sizes(self.case_operands, self.case_operand_segments);
        values.zip(self.case_dests).zip(operands).map(|((value, &dest), operands)| (value, dest, operands))
    }
}
