// REQUIRES: libLLVM
// Each is refused before the input, which does not exist, is read.

// RUN: not rappel opt %t --canonicalise 2>&1 | FileCheck %s --check-prefix=FLAG
// FLAG: '--canonicalise'
// FLAG: '--canonicalize'
// RUN: not rappel opt %t '--pass-pipeline=builtin.module(lower-afine)' 2>&1 | FileCheck %s --check-prefix=PASS
// PASS: error: there is no pass `lower-afine`; did you mean `lower-affine`?
// RUN: not rappel opt %t -convert-to-emitc=filter-dialects=arith 2>&1 | FileCheck %s --check-prefix=LACKING
// RUN: not rappel opt %t '--pass-pipeline=builtin.module(convert-to-emitc)' 2>&1 | FileCheck %s --check-prefix=LACKING
// LACKING: MLIR's pass `convert-to-emitc` is not supported; the file can go through
// RUN: not rappel opt %t --convert-memref-to-llvm 2>&1 | FileCheck %s --check-prefix=RENAMED
// RENAMED: `convert-memref-to-llvm` is a pass of an older MLIR; use `finalize-memref-to-llvm`
// RUN: not rappel translate %t --import-llvm 2>&1 | FileCheck %s --check-prefix=THEIRS
// THEIRS: MLIR's flag `--import-llvm` is not supported
// RUN: not rappel opt %t --canonicalize=max-iterations=many 2>&1 | FileCheck %s --check-prefix=LIMIT
// LIMIT: expected a number
// RUN: not rappel opt %t --convert-func-to-llvm=index-bitwith=32 2>&1 | FileCheck %s --check-prefix=OPTION
// OPTION: has no option `index-bitwith`; did you mean `index-bitwidth`?
// RUN: not rappel opt %t --convert-func-to-llvm=index-bitwidth=wide 2>&1 | FileCheck %s --check-prefix=VALUE
// VALUE: the option `index-bitwidth` of `convert-func-to-llvm`: expected a number
// RUN: not rappel opt %t --convert-to-llvm=filter-dialects=arith,fun 2>&1 | FileCheck %s --check-prefix=DIALECT
// DIALECT: there is no dialect `fun`; did you mean `func`?
// RUN: not rappel opt %t --pass-pipeline=cse 2>&1 | FileCheck %s --check-prefix=ANCHOR
// ANCHOR: must have the form `builtin.module(
// RUN: not rappel opt %t '--pass-pipeline=builtin.module(func.func(cse)' 2>&1 | FileCheck %s --check-prefix=BRACKET
// BRACKET: a `)` is missing
// RUN: not rappel opt %t '--pass-pipeline=builtin.module(func.func(symbol-dce))' 2>&1 | FileCheck %s --check-prefix=NESTED
// NESTED: `symbol-dce` cannot be nested in `func.func`
// RUN: not rappel opt %t --emit-bytecode-version=5 2>&1 | FileCheck %s --check-prefix=BYTECODE
// RUN: not rappel opt %t --emit-bytecode --emit-bytecode-version=7 2>&1 | FileCheck %s --check-prefix=BYTECODE
// BYTECODE: --emit-bytecode
// RUN: not rappel compile %t --target z80-none 2>&1 | FileCheck %s --check-prefix=TARGET
// TARGET: error: LLVM knows no target `z80-none`
// RUN: not rappel run %t --cpu abacus 2>&1 | FileCheck %s --check-prefix=OWN-CPU
// OWN-CPU: no processor `abacus`
// RUN: not rappel compile %t --target aarch64-linux-gnu --cpu skylake 2>&1 | FileCheck %s --check-prefix=CPU
// CPU: error: LLVM knows no processor `skylake` for aarch64
// RUN: not rappel run %t --march=sparc 2>&1 | FileCheck %s --check-prefix=MARCH
// MARCH: error: this machine runs {{.*}} code, not `sparc`
// RUN: not rappel compile %t --data-layout nonsense 2>&1 | FileCheck %s --check-prefix=LAYOUT
// LAYOUT: error: invalid value 'nonsense' for '--data-layout
// RUN: not rappel compile %t 2>&1 | FileCheck %s --check-prefix=INPUT
// INPUT: error: cannot read {{.*}}/t: No such file
