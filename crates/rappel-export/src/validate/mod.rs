//! The rules of LLVM IR that the llvm dialect's verifier does not hold a file to.
//!
//! MLIR leaves them to LLVM's verifier, which knows no source lines. Here they run on each op as it is exported, so
//! that LLVM accepts whatever Rappel writes. The ops have passed their own verifier.

mod attributes;
mod calls;
mod control;
mod inline_asm;
mod parameters;
mod symbols;
mod types;
mod values;

use std::sync::OnceLock;

use rappel_core::prelude::*;
use rappel_dialects::llvm;

pub use symbols::check_module;
pub use types::check_target_type;

use crate::ll;

type Check = fn(&mut Checker) -> Result<()>;

/// What a thread keeps from one op to the next.
#[derive(Default)]
pub struct Validator {
    /// By type, once it has been asked about.
    facts: Vec<Option<types::Facts>>,
    dominance: Dominance,
    /// By function: the tags in its first block.
    entry_tags: HashMap<Name, HashSet<Attr>>,
}

struct Checker<'a> {
    ctx: &'a Context,
    op: OpRef<'a>,
    symbols: &'a Symbols<'a>,
    llvm: &'a ll::Context,
    scratch: &'a mut Validator,
}

impl Validator {
    /// Checks one op, but not those in its regions.
    #[inline]
    pub fn check(&mut self, symbols: &Symbols, llvm: &ll::Context, op: OpRef) -> Result<()> {
        static BY_OP: OnceLock<OpTable<Check>> = OnceLock::new();
        let Some(check) = BY_OP.get_or_init(checks_by_op).get(op.def()) else { return Ok(()) };
        check(&mut Checker { ctx: op.ctx, op, symbols, llvm, scratch: self }).map_err(|error| op.blame(error))
    }
}

fn checks_by_op() -> OpTable<Check> {
    let mut table = OpTable::<Check>::default();
    macro_rules! checks {
        ($($($op:ident)|+ => $check:path,)*) => {$($(
            table.insert(llvm::$op::DEF, |cx| $check(cx, cx.op.view()));
        )+)*};
    }
    checks! {
        Trunc | FPTrunc => values::narrows,
        FPExt => values::widens,
        SIToFP | UIToFP | FPToSI | FPToUI | PtrToInt | IntToPtr | AddrSpaceCast => values::keeps_shape,
        Bitcast => values::keeps_size,
        Select => values::check_select,
        ShuffleVector => values::check_shuffle,
        ExtractValue => values::check_extract,
        InsertValue => values::check_insert,
        Undef | Poison | Zero | Freeze | VaArg => values::gives_a_value,
        Alloca => values::check_alloca,
        GetElementPtr => values::check_address,
        Load => values::check_load,
        Store => values::check_store,
        Br | CondBr | IndirectBr => control::check_branch,
        Switch => control::check_switch,
        LandingPad => control::check_landing_pad,
        Resume => control::check_resume,
        BlockAddress => control::check_block_address,
        Call => calls::check_call,
        Invoke => calls::check_invoke,
        CallIntrinsic => calls::check_intrinsic,
        InlineAsm => inline_asm::check_inline_asm,
        Func => symbols::check_func,
        Global => symbols::check_global,
        Alias => symbols::check_alias,
        IFunc => symbols::check_ifunc,
        AddressOf => symbols::check_address_of,
    }
    table
}

impl<'a> Checker<'a> {
    #[inline]
    fn ty(&self, value: Value) -> Type {
        self.op.body.ty(value)
    }

    #[inline]
    fn result_type(&self) -> Type {
        self.op.result_types()[0]
    }

    /// Checks the type of the address of a function or of a block.
    fn check_code_pointer(&self, ty: Type) -> Result<()> {
        let space = self.llvm.target.stated_layout.program_space;
        let is_valid = llvm::address_space(self.ctx, ty) == Some(space);
        ensure!(is_valid, "code is in address space {space}, so its address cannot be `{}`", self.ctx.show(ty));
        Ok(())
    }

    fn enclosing_func(&self) -> Option<llvm::Func<'a>> {
        std::iter::successors(self.op.parent(), |op| op.parent()).find_map(OpRef::get)
    }
}
