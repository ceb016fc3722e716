// REQUIRES: libLLVM
// What Rappel's back end lacks is an error at its line, and `auto` gives the module to LLVM.
// RUN: rappel compile %s --backend rappel --split-input-file --verify-diagnostics -o %t.o
// RUN: rappel compile %s --backend auto --split-input-file -o %t.o

// expected-error @+1 {{cannot compile assembly in a module}}
module attributes {llvm.module_asm = [".globl mark", "mark:"]} {}

// -----

// expected-error @+1 {{the attribute `sspreq`}}
llvm.func @guarded() attributes {passthrough = ["sspreq"]} {
  llvm.return
}

// -----

// expected-error @+1 {{the attribute `stackrealign`}}
llvm.func @realigned() attributes {passthrough = ["stackrealign"]} {
  llvm.return
}

// -----

llvm.func @pauses() {
  // expected-error @+1 {{assembly}}
  llvm.inline_asm has_side_effects "cpuid", "" : () -> ()
  llvm.return
}
