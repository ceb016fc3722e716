//! Every kind of value passes unharmed through every kind of control flow.

use std::process::Command;

/// A type, the ops that make a `%value` of it from the index `%n`, and those that get `%n` back.
const KINDS: [(&str, &str, &str); 11] = [
    ("index", "%value = index.add %n, %c0", "%n = index.add %value, %c0"),
    ("i128", "%value = arith.index_cast %n : index to i128", "%n = arith.index_cast %value : i128 to index"),
    (
        "complex<f32>",
        "%i = arith.index_cast %n : index to i32  %f = arith.sitofp %i : i32 to f32  %z = arith.constant 0.0 : f32
         %value = complex.create %z, %f : complex<f32>",
        "%f = complex.im %value : complex<f32>  %i = arith.fptosi %f : f32 to i32
         %n = arith.index_cast %i : i32 to index",
    ),
    ("vector<index>", BROADCAST, "%n = vector.extract %value[] : index from TYPE"),
    ("vector<2x3x2xindex>", BROADCAST, "%n = vector.extract %value[1, 2, 1] : index from TYPE"),
    ("memref<?xf32>", "%value = memref.alloc(%n) : TYPE", SIZE),
    ("memref<*xf32>", CAST, SIZE),
    ("memref<?xf32, strided<[?], offset: ?>>", CAST, SIZE),
    (
        "memref<2xindex>",
        "%value = memref.alloc() : TYPE  memref.store %n, %value[%c0] : TYPE",
        "%n = memref.load %value[%c0] : TYPE",
    ),
    (
        "memref<memref<?xf32>>",
        "%value = memref.alloc() : TYPE  %inner = memref.alloc(%n) : memref<?xf32>  memref.store %inner, %value[] : TYPE",
        "%inner = memref.load %value[] : TYPE  %n = memref.dim %inner, %c0 : memref<?xf32>",
    ),
    (
        "() -> index",
        "%one = func.constant @one : () -> index  %two = func.constant @two : () -> index
         %c1 = index.constant 1  %is_one = index.cmp eq(%n, %c1)  %value = arith.select %is_one, %one, %two : () -> index",
        "%n = func.call_indirect %value() : () -> index",
    ),
];
const BROADCAST: &str = "%value = vector.broadcast %n : index to TYPE";
const CAST: &str = "%plain = memref.alloc(%n) : memref<?xf32>  %value = memref.cast %plain : memref<?xf32> to TYPE";
const SIZE: &str = "%n = memref.dim %value, %c0 : TYPE";

/// Each gives `%a` and `%b` swapped, as `%x` and `%y`. The loops turn three times.
const CARRIERS: [&str; 13] = [
    "%x = arith.select %yes, %b, %a : TYPE  %y = arith.select %yes, %a, %b : TYPE",
    "cf.br ^end(%b, %a : PAIR)  ^end(%x: TYPE, %y: TYPE):",
    "cf.cond_br %yes, ^end(%b, %a : PAIR), ^end(%a, %b : PAIR)  ^end(%x: TYPE, %y: TYPE):",
    "cf.switch %yes : i1, [default: ^end(%a, %b : PAIR), -1: ^end(%b, %a : PAIR)]  ^end(%x: TYPE, %y: TYPE):",
    "cf.br ^loop(%c0, %a, %b : index, PAIR)
     ^loop(%i: index, %x: TYPE, %y: TYPE):
       %next = index.add %i, %c1  %more = index.cmp ult(%i, %c3)
       cf.cond_br %more, ^loop(%next, %y, %x : index, PAIR), ^end
     ^unreached(%p: TYPE):
       cf.br ^loop(%c0, %p, %p : index, PAIR)
     ^end:",
    "%x, %y = scf.if %yes -> (PAIR) { scf.yield %b, %a : PAIR } else { scf.yield %a, %b : PAIR }",
    "%x, %y = scf.index_switch %c3 -> PAIR case 3 { scf.yield %b, %a : PAIR } default { scf.yield %a, %b : PAIR }",
    "%x, %y = scf.for %i = %c0 to %c3 step %c1 iter_args(%p = %a, %q = %b) -> (PAIR) { scf.yield %q, %p : PAIR }",
    "%last, %x, %y = scf.while (%i = %c0, %p = %a, %q = %b) : (index, PAIR) -> (index, PAIR) {
       %more = index.cmp ult(%i, %c3)  scf.condition(%more) %i, %p, %q : index, PAIR
     } do { ^body(%i: index, %p: TYPE, %q: TYPE):
       %next = index.add %i, %c1  scf.yield %next, %q, %p : index, PAIR
     }",
    "%x, %y = scf.execute_region -> (PAIR) { cf.br ^end(%a : TYPE)  ^end(%p: TYPE): scf.yield %b, %p : PAIR }",
    "%x, %y = memref.alloca_scope -> (PAIR) { memref.alloca_scope.return %b, %a : PAIR }",
    "%x, %y = affine.for %i = 0 to 3 iter_args(%p = %a, %q = %b) -> (PAIR) { affine.yield %q, %p : PAIR }",
    "%x, %y = affine.if affine_set<(i) : (i >= 0)>(%c3) -> (PAIR) { affine.yield %b, %a : PAIR }
     else { affine.yield %a, %b : PAIR }",
];

/// It prints 2 and 1 for each carrier.
fn program((ty, make, read): (&str, &str, &str)) -> String {
    let calls: String = (0..CARRIERS.len())
        .map(|index| format!("func.call @carry{index}(%c1, %c3, %yes, %a, %b) : (index, index, i1, PAIR) -> ()\n"))
        .collect();
    let carriers = CARRIERS.iter().enumerate().map(|(index, carrier)| {
        format!(
            "func.func @carry{index}(%c1: index, %c3: index, %yes: i1, %a: TYPE, %b: TYPE) {{
               %c0 = index.constant 0  {carrier}
               func.call @print(%x) : (TYPE) -> ()  func.call @print(%y) : (TYPE) -> ()  return
             }}\n"
        )
    });
    let text = format!(
        "func.func @one() -> index {{ %n = index.constant 1  return %n : index }}
         func.func @two() -> index {{ %n = index.constant 2  return %n : index }}
         func.func @make(%n: index) -> (TYPE) {{ %c0 = index.constant 0  {make}  return %value : TYPE }}
         func.func @print(%value: TYPE) {{ %c0 = index.constant 0  {read}  vector.print %n : index  return }}
         func.func @main() {{
           %c1 = index.constant 1  %c2 = index.constant 2  %c3 = index.constant 3  %yes = arith.constant true
           %a = func.call @make(%c1) : (index) -> (TYPE)  %b = func.call @make(%c2) : (index) -> (TYPE)
           {calls} return
         }}\n"
    );
    (text + &carriers.collect::<String>()).replace("PAIR", "TYPE, TYPE").replace("TYPE", ty)
}

fn rappel(words: &str, input: &str) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, input).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_rappel")).args(words.split(' ')).arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{words}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn values_come_out_as_they_went_in() {
    for kind in KINDS {
        for passes in ["opt", "opt --canonicalize", "opt --lower-affine --convert-scf-to-cf", "compile --emit mlir"] {
            let printed = rappel("run", &rappel(passes, &program(kind)));
            assert_eq!(printed, "2\n1\n".repeat(CARRIERS.len()), "{} after {passes}", kind.0);
        }
    }
}
