// RUN: rappel opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{expected an address space: a pointer has no pointee type}}
llvm.func @f(!llvm.ptr<i8>)

// -----

// expected-error @+1 {{an array or a struct cannot hold `!llvm.void`}}
llvm.func @f(!llvm.array<2 x void>)

// -----

// expected-error @+1 {{an array or a struct cannot hold `!llvm.token`}}
llvm.func @f(!llvm.struct<(token)>)

// -----

// expected-error @+1 {{only a struct with a name can be opaque}}
llvm.func @f(!llvm.struct<opaque>)

// -----

// expected-error @+1 {{the fields of "s" can be left out only within that struct}}
llvm.func @f(!llvm.struct<"s">)

// -----

// expected-error @+1 {{the struct "s" is defined differently elsewhere}}
llvm.func @f(!llvm.struct<"s", (i8)>, !llvm.struct<"s", opaque>)

// -----

// expected-error @+1 {{an enclosing struct is named "s" too}}
llvm.func @f(!llvm.struct<"s", (struct<"s", (i8)>)>)

// -----

// expected-error @+1 {{a function cannot take `!llvm.void`}}
func.func private @f(!llvm.func<void (void)>)

// -----

// expected-error @+1 {{LLVM does not have the type `!llvm.array<2 x index>`}}
llvm.func @f(!llvm.array<2 x index>)

// -----

// expected-error @+1 {{`llvm.data_layout`: in the data layout's part `i32:24`, an alignment must be a power of two from 8 to 32768 bits}}
module attributes {llvm.data_layout = "e-i32:24"} {}

// -----

// expected-error @+1 {{the feature "sse" must start with `+` or `-`, and hold no comma}}
module attributes {a.b = #llvm.target_features<["sse"]>} {}

// -----

// expected-error @+1 {{the value of the flag "ProfileSummary" must be a `#llvm.profile_summary`}}
llvm.module_flags [#llvm.mlir.module_flag<error, "ProfileSummary", 1>]
