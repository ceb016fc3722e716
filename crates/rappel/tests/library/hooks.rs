//! A dialect that takes part in export through the public interface alone.

use rappel::export::{Amendment, Export, Hooks, ll};
use rappel::prelude::*;
use rappel::{Compiler, Diagnostic, Extension, Options};

static DIALECT: Dialect = Dialect { name: "job", ops: &[OPS], ..Dialect::EMPTY };

ops! {
    /// Runs its region in a function of its own, which is handed the one value that it may use.
    Spawn = "job.spawn" {
        operands { captured: Any }
        regions { body }
        format "$captured `:` type($captured) $body attr-dict"
    }

    /// Runs its region in place.
    Inline = "job.inline" {
        regions { body }
        format "$body attr-dict"
    }

    /// Leaves the region.
    Done = "job.done" {
        traits [Terminator]
        format "attr-dict"
    }
}

/// The block that `job.done` goes to.
struct Exit(ll::Block);

fn run_region(cx: &mut Export, body: Region) -> Result<()> {
    let exit = cx.function.new_block([]);
    cx.with_state(Exit(exit), |cx| cx.region(body, &[]))?;
    cx.function.enter(exit);
    Ok(())
}

fn spawn(cx: &mut Export, op: Spawn) -> Result<()> {
    let (name, captured) = (cx.llvm.fresh_symbol("job"), cx.value(op.captured));
    cx.outline(name, ll::Type::VOID, |cx| {
        let parameter = cx.function.add_parameter(captured.ty(), ll::Attributes::NONE);
        cx.bind(op.captured, parameter);
        cx.function.new_block([]);
        run_region(cx, op.body)?;
        cx.function.push(ll::Operation::Ret, ll::Flags::NONE, ll::Type::VOID, &[]);
        Ok(())
    })?;
    let signature = cx.llvm.function_type(ll::Type::VOID, &[ll::Type::PTR, captured.ty()], false);
    let start = cx.declare(cx.llvm.symbol("job_start"), signature);
    cx.function.call(ll::Call::new(start, &[cx.llvm.function_address(name), captured], ll::Type::VOID));
    Ok(())
}

fn done(cx: &mut Export, _: Done) -> Result<()> {
    let Some(&mut Exit(exit)) = cx.state() else { bail!("there is no region to leave") };
    cx.function.jump(exit, &[]);
    Ok(())
}

fn amend(cx: &mut Export, amendment: Amendment) -> Result<()> {
    if cx.is_root() {
        cx.fragment.add_module_flag(cx.llvm, 1, b"jobs", ll::Value::i32(1).into());
        cx.fragment.add_named_metadata(cx.llvm.string("job.notes"), cx.llvm.tuple(&["noted".into()]));
        let (header, one) = (ll::GlobalHeader::named(cx.llvm.symbol("job_count")), ll::Value::i32(1));
        let variable = ll::Variable { header, ty: one.ty(), initializer: ll::Initializer::Value(one), ..default() };
        cx.fragment.add_variable(variable);
    } else if let Some(variable) = &mut cx.variable {
        variable.header.section = Some(cx.llvm.string("jobs"));
    } else if cx.op.has(Trait::Function) {
        assert!(!cx.has_module_flag("of another item"));
        cx.function.attributes = cx.llvm.with_attributes(cx.function.attributes, &[ll::Attribute::Flag("hot")]);
    } else {
        let node = cx.llvm.tuple(&["marked".into()]);
        amendment.instructions.for_each(|number| cx.function.attach(ll::Inst(number), "job", node));
    }
    Ok(())
}

fn register(hooks: &mut Hooks) {
    hooks.add(spawn);
    hooks.add(done);
    hooks.add_for(Inline::DEF, |cx| run_region(cx, cx.op.view::<Inline>().body));
    hooks.amend("job", amend);
    hooks.parameter_attribute("job", |_, _, list| {
        list.push(ll::Attribute::Flag("inreg"));
        Ok(())
    });
}

fn export(text: &str) -> Result<String, Diagnostic> {
    let compiler = Compiler::new().register(Extension::new(&DIALECT).export(register));
    compiler.compile(&compiler.parse("test.mlir", text)?, &Options::default())
}

#[track_caller]
fn check(text: &str, expected: &[&str]) {
    let ir = export(text).unwrap();
    expected.iter().for_each(|part| assert_eq!(ir.matches(part).count(), 1, "{part}\nin\n{ir}"));
}

#[test]
fn an_outlined_region_gets_a_free_name_and_its_own_values() {
    let text = "llvm.func @job.0()
        llvm.func @f(%unused: i8, %x: i32) -> i32 {
          job.spawn %x : i32 { %y = llvm.mul %x, %x : i32  job.done }
          job.spawn %x : i32 { job.done }
          llvm.return %x : i32
        }";
    let outlined = "define void @job.1(i32 %0) {\n  %2 = mul i32 %0, %0\n";
    check(text, &[outlined, "@job_start(ptr @job.2, i32 %1)\n  ret i32 %1", "declare void @job_start(ptr, i32)"]);
}

#[test]
fn a_value_that_is_not_captured_is_an_error() {
    let text =
        "llvm.func @f(%a: i32, %b: i32) { job.spawn %a : i32 { %y = llvm.mul %a, %b : i32  job.done } llvm.return }";
    assert!(export(text).unwrap_err().message().contains("llvm.mul: an operand has no value"));
}

#[test]
fn nested_regions_leave_to_the_innermost_exit() {
    let text = "llvm.func @f() { job.inline { job.inline { job.done } job.done } llvm.return }";
    check(text, &["  br label %2\n\n1:\n  ret void\n\n2:\n  br label %1\n"]);
}

#[test]
fn attributes_amend_the_module_and_what_it_holds() {
    let text = "module attributes {job.on} {
          llvm.mlir.global @g(1 : i8) {job.on} : i8
          llvm.func @f(%x: i32 {job.on, jobs.on}) attributes {job.on} {
            %y = llvm.add %x, %x {job.on} : i32
            llvm.return
          }
        }";
    check(
        text,
        &["i8 1, section \"jobs\"", "@f(i32 inreg %0) #0", "#0 = { hot }", "%0, %0, !job !0\n", "!\"jobs\", i32 1}"],
    );
    check(text, &["!job.notes = !{", "!{!\"noted\"}", "@job_count = global i32 1"]);
}

#[test]
fn an_item_does_not_see_the_flags_of_those_in_its_batch() {
    let flags = r#"llvm.module_flags [#llvm.mlir.module_flag<error, "of another item", 1 : i32>]"#;
    // The length of the text sets that of a batch.
    let text = format!("{flags} llvm.func @f() attributes {{job.on}} llvm.func @g(){}", " ".repeat(1 << 20));
    check(&text, &["of another item", "#0 = { hot }"]);
}

#[test]
fn large_data_that_allows_it_becomes_a_string_of_bytes() {
    let global = |name: &str, attributes: &str, count: usize| {
        let data = format!("dense<\"0x4200{}\"> : tensor<{count}xi16>", "4122".repeat(count - 1));
        format!("llvm.mlir.global @{name}({data}) {{{attributes}}} : !llvm.array<{count} x i16>\n")
    };
    let text = global("raw", "rappel.raw_data", 40_000)
        + &global("small", "rappel.raw_data", 2)
        + &global("typed", "", 40_000);
    let raw = format!("@raw = global [80000 x i8] c\"B\\00{}\", align 16\n", "A\\22".repeat(39_999));
    check(&text, &[&raw, "@small = global [2 x i16]", "@typed = global [40000 x i16]"]);
}
