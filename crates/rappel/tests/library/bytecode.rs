//! Bytecode that no writer makes. The file tests have what writers do make.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{env, fs};

use rappel::{Compiler, Emit, Input, Options};

use super::{SQUARE, assert_fails};

const FILES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/bytecode");

fn number(value: usize) -> Vec<u8> {
    ((value as u64) << 8 | 0x80).to_le_bytes().into()
}

fn numbers(values: &[usize]) -> Vec<u8> {
    values.iter().flat_map(|&value| number(value)).collect()
}

fn section(id: u8, contents: &[u8]) -> Vec<u8> {
    [&[id], &number(contents.len())[..], contents].concat()
}

/// A file of one op, `my.op`, whose dialect has a version. `attributes` follow an unknown location and the string `my`.
/// Each says whether it is in the encoding of `my`. `rest` is what follows the op's name.
fn crafted(attributes: &[(bool, Vec<u8>)], rest: &[u8]) -> Vec<u8> {
    let attributes = [&[(false, numbers(&[15])), (false, numbers(&[2, 1]))], attributes].concat();
    let sizes = attributes.iter().flat_map(|(is_mine, bytes)| numbers(&[(*is_mine).into(), 1, bytes.len() << 1 | 1]));
    [
        b"ML\xEFR\x0DMLIR22.1.0\0".into(),
        section(0, &[&numbers(&[3, 3, 3, 8])[..], b"builtin\0my\0op\0"].concat()),
        section(1, &[numbers(&[2, 0, 1 << 1 | 1]), section(7, b"v1"), numbers(&[1, 1, 1, 2 << 1])].concat()),
        section(2, &attributes.iter().flat_map(|(_, bytes)| bytes.clone()).collect::<Vec<_>>()),
        section(3, &[numbers(&[attributes.len(), 0]), sizes.collect()].concat()),
        section(4, &[&numbers(&[1 << 1, 0]), rest].concat()),
        section(8, &number(0)),
    ]
    .concat()
}

/// The op has the last of these attributes, which are numbered from 2.
fn with_attribute(attributes: impl IntoIterator<Item = (bool, Vec<u8>)>) -> Vec<u8> {
    let mut attributes: Vec<_> = attributes.into_iter().collect();
    attributes.push((false, numbers(&[1, 1, 1, attributes.len() + 1])));
    crafted(&attributes, &[&[1], &numbers(&[0, attributes.len() + 1])[..]].concat())
}

fn array(items: &[usize]) -> (bool, Vec<u8>) {
    (false, numbers(&[&[0, items.len()], items].concat()))
}

fn lenient() -> Compiler {
    Compiler::new().allow_unregistered_dialects()
}

#[test]
fn a_module_is_written_and_read() {
    let compiler = Compiler::new();
    let module = compiler.parse("in.mlir", SQUARE).unwrap();
    let bytes = compiler.to_bytecode(&module, None).unwrap();
    assert_eq!(compiler.print(&compiler.parse("in", &*bytes).unwrap()).unwrap(), compiler.print(&module).unwrap());
    let ir = compiler.emit(Input::bytes("in", bytes), Emit::Llvm, &Options::default()).unwrap();
    assert!(String::from_utf8(ir).unwrap().contains("mul i32"));
    assert_fails(compiler.to_bytecode(&module, Some(7)), "the latest is 6");
    assert_fails(compiler.parse("in", *b"ML\xEFR\x0F"), "version 7");
}

#[test]
fn the_first_damaged_part_is_the_one_reported() {
    let parts = [array(&[]), array(&[777]), array(&[888]), array(&[2, 3, 4])];
    assert_fails(lenient().parse("in", with_attribute(parts)), "777");
}

#[test]
fn weights_stay_in_the_file() {
    let (compiler, reader) = (Compiler::new(), Compiler::new());
    let weights: Vec<_> = (0..1000).collect();
    let text = format!("memref.global @w : memref<1000xi32> = dense<{weights:?}>");
    let bytes = compiler.to_bytecode(&compiler.parse("in.mlir", text).unwrap(), None).unwrap();
    let (ctx, module) = (reader.context(), reader.parse("in", bytes).unwrap());
    let dense = module.top.op(ctx, module.items()[0]).attr("initial_value").unwrap().as_dense(ctx).unwrap();
    assert!(module.source.text().as_ptr_range().contains(&dense.bytes.as_ptr()));
    drop(module);
    assert_eq!(dense.element(ctx, 999).as_int(ctx), Some(999));
}

#[test]
fn an_op_alone_is_put_in_a_module_and_a_dialects_version_is_passed_over() {
    let compiler = lenient();
    let module = compiler.parse("in", with_attribute([array(&[1])])).unwrap();
    assert_eq!(compiler.print(&module).unwrap(), "module {\n  \"my.op\"() {my = [\"my\"]} : () -> ()\n}\n");
}

#[test]
fn another_dialects_encoding_is_refused_unless_its_attributes_are_ignored() {
    let bytes = with_attribute([(true, b"anything".into())]);
    assert_fails(lenient().parse("in", &*bytes), "an encoding of the `my` dialect's own");
    lenient().allow_foreign_attributes().parse("in", bytes).unwrap();
}

#[test]
fn attributes_cannot_be_cyclic_too_deep_or_too_large() {
    assert_fails(lenient().parse("in", with_attribute([array(&[1, 3]), array(&[2])])), "a part of itself");
    assert_fails(lenient().parse("in", with_attribute((1..3000).map(|last| array(&[last])))), "nested more than");
    assert_fails(lenient().parse("in", with_attribute((1..60).map(|last| array(&[last, last])))), "expands to more");
}

#[test]
fn an_affine_map_cannot_be_too_large_or_too_deep() {
    let map = |parts: &[usize]| with_attribute([(false, numbers(&[&[23], parts].concat()))]);
    assert_fails(lenient().parse("in", map(&[1 << 40])), "dimensions or symbols");
    assert_fails(lenient().parse("in", map(&[&[3, 0, 1], &[3; 3000][..]].concat())), "nested more than");
    assert_fails(lenient().parse("in", map(&[1 << 2 | 3, 0, 1, 4, 0, 0, 0, 0])), "not affine");
    assert_fails(lenient().parse("in", map(&[1 << 2 | 1, 1])), "there is no dimension #1");
}

#[test]
fn an_ops_name_is_listed_once() {
    let (once, twice) = (numbers(&[1, 1, 1, 2 << 1]), numbers(&[1, 1, 2, 2 << 1, 2 << 1]));
    let dialects = |names| section(1, &[numbers(&[2, 0, 1 << 1 | 1]), section(7, b"v1"), names].concat());
    let (bytes, old) = (with_attribute([]), dialects(once));
    let at = bytes.windows(old.len()).position(|window| window == old).unwrap();
    let changed = [&bytes[..at], &dialects(twice), &bytes[at + old.len()..]].concat();
    assert_fails(lenient().parse("in", changed), "`my.op` is listed twice");
}

#[test]
fn a_long_chain_of_locations_is_read() {
    let named = |child| (false, numbers(&[14, 1, child]));
    lenient().parse("in", with_attribute([named(0)].into_iter().chain((2..20_000).map(named)))).unwrap();
}

#[test]
fn regions_cannot_be_too_deep_or_announce_what_is_not_there() {
    let with_region = |rest: &[usize]| [&[0x10], &numbers(&[&[0, 1 << 1], rest].concat())[..]].concat();
    let nested = with_region(&[1, 0, 1 << 1, 0]).repeat(3000);
    assert_fails(lenient().parse("in", crafted(&[], &nested)), "nested more than");
    for claim in [[1 << 50, 0, 0], [1, 1 << 50, 0], [1, 0, 1 << 50]] {
        let error = assert_fails(lenient().parse("in", crafted(&[], &with_region(&claim))), "cannot fit");
        assert!(error.message().contains("at byte offset"), "{error}");
    }
}

/// The same file, as if another producer had written it.
fn by(producer: &str, bytes: &[u8]) -> Vec<u8> {
    let end = 5 + bytes[5..].iter().position(|&byte| byte == 0).unwrap();
    [&bytes[..5], producer.as_bytes(), &bytes[end..]].concat()
}

/// A file of a build on the way to 22, with an atomic update of each of these kinds.
fn updates(ty: &str, kinds: &[&str]) -> Vec<u8> {
    let update = |kind| format!("memref.atomic_rmw {kind} %x, %m[] : ({ty}, memref<{ty}>) -> {ty}\n");
    let updates: String = kinds.iter().map(update).collect();
    let (compiler, text) =
        (Compiler::new(), format!("func.func @f(%x: {ty}, %m: memref<{ty}>) {{ {updates} return }}"));
    by("MLIR22.0.0git", &compiler.to_bytecode(&compiler.parse("in.mlir", text).unwrap(), None).unwrap())
}

fn printed(compiler: Compiler, bytes: Vec<u8>) -> String {
    compiler.print(&compiler.parse("in", bytes).unwrap()).unwrap()
}

#[test]
fn a_kind_that_has_two_meanings_needs_the_release() {
    let of = |release: &str| Compiler::new().mlir_version(release.parse().unwrap());
    let doubtful = updates("i32", &["maxu"]);
    assert_fails(Compiler::new().parse("in", &*doubtful), "this kind is `maxu` in MLIR 22, and another before");
    assert_fails(Compiler::new().parse("in", by("nameless", &doubtful)), "`mlir_version`");
    assert!(printed(of("22"), doubtful.clone()).contains("atomic_rmw maxu"));
    assert!(printed(of("21"), doubtful).contains("atomic_rmw mins"));
}

#[test]
fn other_ops_may_show_what_a_kind_means() {
    // The old `minimumf` has the number of `maxs`, and `xori` had none.
    for (kinds, shown) in [(&["addi"][..], "addi"), (&["maxu", "maxs"], "maxu"), (&["maxu", "xori"], "maxu")] {
        assert!(printed(Compiler::new(), updates("i32", kinds)).contains(shown), "{kinds:?}");
    }
    let of_19 = fs::read(format!("{FILES}/older-ops.mlirbc")).unwrap();
    assert_eq!(printed(Compiler::new(), by("nameless", &of_19)), printed(Compiler::new(), of_19));
}

#[test]
fn openmp_needs_a_release_whose_operands_are_known() {
    let compiler = Compiler::new();
    let module = compiler.parse("in.mlir", "func.func @f() { omp.barrier\n return }").unwrap();
    let bytes = compiler.to_bytecode(&module, Some(4)).unwrap();
    compiler.parse("in", by("MLIR21.1.0", &bytes)).unwrap();
    assert_fails(compiler.parse("in", by("MLIR19.1.0", &bytes)), "MLIR 19 and before are not supported");
    assert_fails(compiler.parse("in", by("MLIR20.0.0git", &bytes)), "in another order");
    assert_fails(compiler.parse("in", by("MLIR23.0.0git", &bytes)), "MLIR 23 are not supported");
}

fn damage(bytes: &mut Vec<u8>, random: &mut fastrand::Rng) {
    for _ in 0..random.usize(1..=2) {
        let (at, other) = (random.usize(4..bytes.len()), random.usize(4..bytes.len()));
        match random.u8(..16) {
            0 => bytes.truncate(at + 1),
            1 => bytes.insert(at, random.u8(..)),
            2 => bytes[at] = [0, 1, 0x80, 0xFF][other % 4],
            3 | 4 => bytes[at] ^= 1 << random.u8(..8),
            5 | 6 => bytes.swap(at, other),
            // Most numbers are one odd byte, and a near one is likely to name something.
            7..12 => bytes[at] = bytes[at].wrapping_add_signed(2 * random.i8(-3..=3)),
            _ => bytes[at] = random.u8(..64) | 1,
        }
    }
}

/// `SEEDS=0..100000` tries more, and `BYTECODE=folder` other files.
#[test]
fn a_damaged_file_is_read_or_refused() {
    let seeds = env::var("SEEDS").ok().and_then(|seeds| {
        let (start, end) = seeds.split_once("..")?;
        Some(Range::<u64> { start: start.parse().ok()?, end: end.parse().ok()? })
    });
    let folder = fs::read_dir(env::var("BYTECODE").unwrap_or(FILES.into())).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "mlirbc"));
    paths.sort();
    let (mut compiler, mut crashes, mut read) = (lenient(), Vec::new(), 0);
    for seed in seeds.unwrap_or(0..600) {
        // A context only grows.
        if seed % 200 == 0 {
            compiler = lenient().threads(1);
        }
        let mut bytes = fs::read(&paths[seed as usize % paths.len()]).unwrap();
        damage(&mut bytes, &mut fastrand::Rng::with_seed(seed));
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            if let Err(error) = compiler.emit(Input::bytes("in", &*bytes), Emit::Llvm, &Options::default()) {
                assert!(error.position().is_some(), "no place: {error}");
            }
            let Ok(module) = compiler.parse("in", &*bytes) else { return };
            read += 1;
            compiler.print(&module).unwrap();
            if let Ok(written) = compiler.to_bytecode(&module, None) {
                compiler.parse("again", written).unwrap();
            }
        }));
        if outcome.is_err() {
            let kept = format!("{}/damaged-{seed}.mlirbc", env!("CARGO_TARGET_TMPDIR"));
            crashes.push(fs::write(&kept, bytes).map(|()| kept).unwrap());
        }
    }
    assert!(crashes.is_empty(), "{crashes:#?}");
    assert!(read > 0, "no damage was slight enough to reach the verifier");
}
