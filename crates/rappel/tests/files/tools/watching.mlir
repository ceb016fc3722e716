// RUN: rappel opt %s --canonicalize --cse --symbol-dce --mlir-print-ir-before=cse,symbol-dce -mlir-print-ir-after=canonicalize -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NAMED --implicit-check-not=Dump
// NAMED: // -----// IR Dump After (canonicalize) //----- //
// NAMED: IR Dump Before (cse)
// NAMED-COUNT-2: arith.muli
// NAMED: IR Dump Before (symbol-dce)
// RUN: rappel opt %s --symbol-dce --cse --cse --mlir-print-ir-after-all --mlir-print-ir-after-change -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=CHANGE --implicit-check-not=Dump
// RUN: rappel opt %s --symbol-dce --cse --cse --mlir-print-ir-after-change -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=CHANGE --implicit-check-not=Dump
// CHANGE: IR Dump After (cse)
// RUN: not rappel opt %s -p 'builtin.module(cse,func.func(arith.muli(canonicalize)))' --mlir-print-ir-after-failure 2>&1 \
// RUN:   | FileCheck %s --check-prefix=FAILURE --implicit-check-not=Dump
// FAILURE: IR Dump After Failed (canonicalize)
// FAILURE: func.func @f
// FAILURE: error:
// RUN: not rappel opt %s --mlir-print-ir-after=csee 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: there is no pass `csee`; did you mean `cse`?
// RUN: rappel opt --help | FileCheck %s --check-prefix=HELP
// HELP: --convert-scf-to-openmp
// HELP: num-threads=0 How many threads

func.func @f(%x: i32) -> (i32, i32) {
  %y = arith.muli %x, %x : i32
  %z = arith.muli %x, %x : i32
  return %y, %z : i32, i32
}
