//! Constructs that give a region to a team, to one of its threads, or to a task.

use rappel_core::prelude::*;

use super::clauses::{
    ALLOCATE, Bools, COPYPRIVATE, DEPEND, Depends, IntLike, NUM_TEAMS, PointerLike, SymbolRefs, check_pairing, items,
};
use super::data::{BOUND_REGION, check_bindings, check_recipes};
use super::{Distribute, ProcBind, ReductionModifier, Target};
use crate::structured::only_block;
use crate::{func, llvm};

ops! {
    /// Runs its region on each thread of a new team, and waits for them all.
    Parallel<'a> = "omp.parallel" {
        operands {
            allocated[*]: Any,
            allocators[*]: Any,
            condition[?]: I1,
            num_threads[?]: IntLike,
            private[*]: Any,
            reduction[*]: PointerLike,
        }
        attrs {
            private_syms: Option<SymbolRefs>,
            private_needs_barrier: Unit,
            proc_bind as "proc_bind_kind": Option<ProcBind>,
            reduction_syms: Option<SymbolRefs>,
            reduction_byref: Option<Bools>,
            reduction_mod: Option<Is<ReductionModifier>>,
        }
        regions { body }
        traits [AllocationScope]
        format "oilist(`allocate` `(` custom<Allocate>($allocated, type($allocated), $allocators, type($allocators)) `)`
                  | `if` `(` $condition `)` | `num_threads` `(` $num_threads `:` type($num_threads) `)`
                  | `proc_bind` `(` $proc_bind `)`)
                custom<BoundRegion>($body, $private, type($private), $private_syms, $private_needs_barrier,
                  $reduction, type($reduction), $reduction_syms, $reduction_byref, $reduction_mod) attr-dict"
        directives [ALLOCATE, BOUND_REGION]
        verify check_parallel
        verify_symbols check_recipes
    }

    /// Runs its region on the first thread of each team of a new league, and waits for them all.
    Teams<'a> = "omp.teams" {
        operands {
            allocated[*]: Any,
            allocators[*]: Any,
            condition[?]: I1,
            least_teams[?]: AnyInteger,
            most_teams[?]: AnyInteger,
            private[*]: Any,
            reduction[*]: PointerLike,
            thread_limit[?]: AnyInteger,
        }
        attrs {
            private_syms: Option<SymbolRefs>,
            private_needs_barrier: Unit,
            reduction_syms: Option<SymbolRefs>,
            reduction_byref: Option<Bools>,
            reduction_mod: Option<Is<ReductionModifier>>,
        }
        regions { body }
        traits [AllocationScope]
        format "oilist(`allocate` `(` custom<Allocate>($allocated, type($allocated), $allocators, type($allocators)) `)`
                  | `if` `(` $condition `)`
                  | `num_teams` `(` custom<NumTeams>($least_teams, type($least_teams), $most_teams, type($most_teams)) `)`
                  | `thread_limit` `(` $thread_limit `:` type($thread_limit) `)`)
                custom<BoundRegion>($body, $private, type($private), $private_syms, $private_needs_barrier,
                  $reduction, type($reduction), $reduction_syms, $reduction_byref, $reduction_mod) attr-dict"
        directives [ALLOCATE, NUM_TEAMS, BOUND_REGION]
        verify check_teams
        verify_symbols check_recipes
    }

    /// Deals out the `omp.section` ops within it to the threads of the team.
    Sections<'a> = "omp.sections" {
        operands { allocated[*]: Any, allocators[*]: Any, private[*]: Any, reduction[*]: PointerLike }
        attrs {
            nowait: Unit,
            private_syms: Option<SymbolRefs>,
            private_needs_barrier: Unit,
            reduction_syms: Option<SymbolRefs>,
            reduction_byref: Option<Bools>,
            reduction_mod: Option<Is<ReductionModifier>>,
        }
        regions { body }
        format "oilist(`allocate` `(` custom<Allocate>($allocated, type($allocated), $allocators, type($allocators)) `)`
                  | `nowait` $nowait)
                custom<BoundRegion>($body, $private, type($private), $private_syms, $private_needs_barrier,
                  $reduction, type($reduction), $reduction_syms, $reduction_byref, $reduction_mod) attr-dict"
        directives [ALLOCATE, BOUND_REGION]
        verify check_sections
        verify_symbols check_recipes
    }

    /// One piece of an `omp.sections`. Its region's arguments repeat those of that op.
    Section = "omp.section" {
        regions { body }
        parents ["omp.sections"]
        format "$body attr-dict"
        verify repeats_the_arguments
    }

    /// Runs its region on one thread of the team, which may then hand variables to the others.
    Single<'a> = "omp.single" {
        operands { allocated[*]: Any, allocators[*]: Any, copyprivate[*]: PointerLike, private[*]: Any }
        attrs {
            copyprivate_syms: Option<SymbolRefs>,
            nowait: Unit,
            private_syms: Option<SymbolRefs>,
            private_needs_barrier: Unit,
        }
        regions { body }
        format "oilist(`allocate` `(` custom<Allocate>($allocated, type($allocated), $allocators, type($allocators)) `)`
                  | `copyprivate` `(` custom<Copyprivate>($copyprivate, type($copyprivate), $copyprivate_syms) `)`
                  | `nowait` $nowait)
                custom<BoundRegion>($body, $private, type($private), $private_syms, $private_needs_barrier) attr-dict"
        directives [ALLOCATE, COPYPRIVATE, BOUND_REGION]
        verify check_single
        verify_symbols check_copy_functions
    }

    /// Has its region run by some thread of the team, now or later.
    Task<'a> = "omp.task" {
        operands {
            allocated[*]: Any,
            allocators[*]: Any,
            depend[*]: PointerLike,
            is_final[?]: I1,
            condition[?]: I1,
            in_reduction[*]: PointerLike,
            priority[?]: AnyInteger,
            private[*]: Any,
            event[?]: PointerLike,
        }
        attrs {
            depend_kinds: Option<Depends>,
            in_reduction_syms: Option<SymbolRefs>,
            in_reduction_byref: Option<Bools>,
            mergeable: Unit,
            private_syms: Option<SymbolRefs>,
            private_needs_barrier: Unit,
            untied: Unit,
        }
        regions { body }
        traits [AllocationScope]
        format "oilist(`allocate` `(` custom<Allocate>($allocated, type($allocated), $allocators, type($allocators)) `)`
                  | `depend` `(` custom<Depend>($depend, type($depend), $depend_kinds) `)` | `final` `(` $is_final `)`
                  | `if` `(` $condition `)` | `mergeable` $mergeable | `priority` `(` $priority `:` type($priority) `)`
                  | `untied` $untied | `detach` `(` $event `:` type($event) `)`)
                custom<BoundRegion>($body, $in_reduction, type($in_reduction), $in_reduction_syms, $in_reduction_byref,
                  $private, type($private), $private_syms, $private_needs_barrier) attr-dict"
        directives [ALLOCATE, DEPEND, BOUND_REGION]
        verify check_task
        verify_symbols check_recipes
    }

    /// Runs its region, and waits for the tasks that it made and all of theirs.
    Taskgroup<'a> = "omp.taskgroup" {
        operands { allocated[*]: Any, allocators[*]: Any, task_reduction[*]: PointerLike }
        attrs { task_reduction_syms: Option<SymbolRefs>, task_reduction_byref: Option<Bools> }
        regions { body }
        traits [AllocationScope]
        flow Once []
        format "oilist(`allocate` `(` custom<Allocate>($allocated, type($allocated), $allocators, type($allocators)) `)`)
                custom<BoundRegion>($body, $task_reduction, type($task_reduction), $task_reduction_syms,
                  $task_reduction_byref) attr-dict"
        directives [ALLOCATE, BOUND_REGION]
        verify check_clauses
        verify_symbols check_recipes
    }

    /// Ends the region of a construct.
    Terminator = "omp.terminator" {
        traits [Terminator, Pure]
        format "attr-dict"
    }
}

/// For a construct whose first operands are those of `allocate`.
pub(super) fn check_clauses(cx: &Verifier, _: ()) -> Result<()> {
    let parts = cx.op.parts();
    check_pairing("allocate", parts.operand_group(0), "allocators", parts.operand_group(1).len())?;
    check_bindings(cx)
}

fn check_parallel(cx: &Verifier, _: ()) -> Result<()> {
    let loops = cx.op.children().filter(|child| child.is::<Distribute>()).count();
    ensure!(loops <= 1, "there can be only one `omp.distribute` within");
    let is_marked = cx.op.attr("omp.composite").is_some();
    ensure!(is_marked == (loops == 1), "`omp.composite` must be there just if an `omp.distribute` is within");
    check_clauses(cx, ())
}

fn check_teams(cx: &Verifier, op: Teams) -> Result<()> {
    let is_outermost = cx.ancestors().all(|outer| outer.def().dialect() != "omp");
    ensure!(
        is_outermost || cx.parent().is_some_and(OpRef::is::<Target>),
        "a league must be directly in an `omp.target`, or within no other construct"
    );
    let [least, most] = [op.least_teams, op.most_teams].map(|bound| bound.map(|bound| cx.ty(bound)));
    ensure!(least.is_none() || least == most, "a lower bound of `num_teams` needs an upper one of the same type");
    check_clauses(cx, ())
}

fn check_sections(cx: &Verifier, op: Sections) -> Result<()> {
    only_block(cx, op.body)?;
    let is_allowed = |child: OpRef| child.is::<Section>() || child.is::<Terminator>();
    ensure!(cx.op.children().all(is_allowed), "only `omp.section` ops and a terminator may be within");
    check_clauses(cx, ())
}

fn repeats_the_arguments(cx: &Verifier, op: Section) -> Result<()> {
    let outer = cx.parent().map_or(&[][..], |sections| cx.body.region_arguments(sections.regions()[0]));
    let types: Types = outer.iter().map(|&argument| cx.ty(argument)).collect();
    cx.check_types("the region's arguments", cx.body.region_arguments(op.body), &types)
}

fn check_single(cx: &Verifier, op: Single) -> Result<()> {
    check_pairing("copyprivate", op.copyprivate, "functions", items(cx.ctx, op.copyprivate_syms).len())?;
    check_clauses(cx, ())
}

fn check_copy_functions(cx: &Verifier, op: Single) -> Result<()> {
    for (&variable, &symbol) in op.copyprivate.iter().zip(items(cx.ctx, op.copyprivate_syms)) {
        let function = cx.resolve(symbol).filter(|found| found.is::<func::Func>() || found.is::<llvm::Func>());
        let Some(ty) = function.and_then(|function| function.attr("function_type")?.as_type()) else {
            bail!("there is no function `{}`", cx.show(symbol));
        };
        let takes_two = match ty.get::<llvm::Function>(cx.ctx) {
            Some(function) => function.inputs == [cx.ty(variable); 2],
            None => ty.as_function(cx.ctx).is_some_and(|(inputs, _)| inputs == [cx.ty(variable); 2]),
        };
        ensure!(takes_two, "`{}` must take two arguments of type `{}`", cx.show(symbol), cx.show(cx.ty(variable)));
    }
    check_recipes(cx, ())
}

fn check_task(cx: &Verifier, op: Task) -> Result<()> {
    check_pairing("depend", op.depend, "kinds", items(cx.ctx, op.depend_kinds).len())?;
    check_clauses(cx, ())
}
