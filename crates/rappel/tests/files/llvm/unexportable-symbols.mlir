// MLIR's verifier lets these through, and LLVM's would not.
// RUN: rappel opt %s --split-input-file
// RUN: rappel translate %s --mlir-to-llvmir --split-input-file --verify-diagnostics

llvm.func @f() {
  // expected-error @+1 {{this op cannot be exported to LLVM IR: lower it to the llvm dialect first, or register a hook for it among the `llvm` dialect's export hooks}}
  "llvm.unheard_of"() : () -> ()
  llvm.return
}

// -----

// expected-error @+1 {{a token can only go straight to or from an intrinsic}}
llvm.func @f(!llvm.token)

// -----

// expected-error @+1 {{a value cannot have the type `!llvm.struct<"s", opaque>`}}
llvm.func @f(!llvm.struct<"s", opaque>)

// -----

// expected-error @+1 {{the type "aarch64.svcount" takes 0 types and 0 integers}}
llvm.func @f(!llvm.target<"aarch64.svcount", 1>)

// -----

// expected-error @+1 {{a function with a body cannot be `extern_weak`}}
llvm.func extern_weak @f() { llvm.return }

// -----

// expected-error @+1 {{a symbol that is `internal` cannot be `hidden` too}}
llvm.func internal hidden @f() { llvm.return }

// -----

// expected-error @+1 {{names that start with `llvm.` are LLVM's own, and cannot be defined}}
llvm.func @llvm.mine() { llvm.return }

// -----

// expected-error @+1 {{a function that is `fastcc` cannot be variadic}}
llvm.func fastcc @f(...)

// -----

// expected-error @+1 {{only a function with a body has a `personality`}}
llvm.func @f() attributes {personality = @f}

// -----

// expected-error @+1 {{`vscale_range` needs powers of two, in order}}
llvm.func @f() vscale_range(3, 4)

// -----

// expected-error @+1 {{a function cannot be both `noinline` and `alwaysinline`}}
llvm.func @f() attributes {always_inline, passthrough = ["noinline"]}

// -----

// expected-error @+1 {{frame-pointer: LLVM does not take the value "some" here}}
llvm.func @f() attributes {passthrough = [["frame-pointer", "some"]]}

// -----

// expected-error @+1 {{argument #0: `llvm.zeroext` contradicts another of its attributes}}
llvm.func @f(i8 {llvm.signext, llvm.zeroext})

// -----

// expected-error @+1 {{argument #2: only the first or the second argument can be `llvm.sret`}}
llvm.func @f(i8, i8, !llvm.ptr {llvm.sret = i8})

// -----

// expected-error @+1 {{argument #0: `llvm.returned` needs the result's type}}
llvm.func @f(i8 {llvm.returned}) -> i16

// -----

// expected-error @+1 {{argument #0: `llvm.range`: the bounds must be of type `i8`}}
llvm.func @f(i8 {llvm.range = #llvm.constant_range<i16, 0, 2>})

// -----

// expected-error @+1 {{argument #0: `llvm.byval`: `!llvm.struct<"s", opaque>` has no size, so it cannot be in memory}}
llvm.func @f(!llvm.ptr {llvm.byval = !llvm.struct<"s", opaque>})

// -----

llvm.comdat @c { llvm.comdat_selector @s any }
// expected-error @+1 {{only a symbol that this module's object file defines can be in a comdat}}
llvm.func @f() comdat(@c::@s)

// -----

llvm.comdat @c { llvm.comdat_selector @s any }
// expected-error @+1 {{each comdat selector of a module needs a name of its own}}
llvm.comdat @d { llvm.comdat_selector @s any }

// -----

// expected-error @+1 {{a global cannot have the type `vector<[2]xi8>`}}
llvm.mlir.global @g() : vector<[2]xi8>

// -----

// expected-error @+1 {{the value has 2 dimensions, more than `!llvm.array<4 x i8>`}}
llvm.mlir.global @g(dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>) : !llvm.array<4 x i8>

// -----

// expected-error @+1 {{a `common` global must start with all bits zero}}
llvm.mlir.global common @g(-0.0 : f32) : f32

// -----

// expected-error @+1 {{each element must be a symbol's address}}
llvm.mlir.global appending @llvm.used() : !llvm.array<1 x ptr>

// -----

llvm.func @f()
// expected-error @+1 {{an alias needs a definition, but `@f` is only declared}}
llvm.mlir.alias @a : i8 {
  %0 = llvm.mlir.addressof @f : !llvm.ptr
  llvm.return %0 : !llvm.ptr
}

// -----

// expected-error @+1 {{this alias leads back to itself}}
llvm.mlir.alias @a : i8 {
  %0 = llvm.mlir.addressof @a : !llvm.ptr
  llvm.return %0 : !llvm.ptr
}

// -----

// expected-error @+1 {{the flag "a" is set twice}}
llvm.module_flags [#llvm.mlir.module_flag<error, "a", 1>, #llvm.mlir.module_flag<error, "a", 1>]

// -----

// expected-error @+1 {{`max` does not apply to the value of the flag "a"}}
llvm.module_flags [#llvm.mlir.module_flag<max, "a", "text">]

// -----

llvm.mlir.global @image() : !llvm.target<"spirv.Image"> {
  // expected-error @+1 {{has no zero}}
  %0 = llvm.mlir.zero : !llvm.target<"spirv.Image">
  llvm.return %0 : !llvm.target<"spirv.Image">
}

// -----

// expected-error @+1 {{only an intrinsic can take or give `!llvm.x86_amx`}}
llvm.func @takes_a_tile(!llvm.x86_amx)

// -----

llvm.func @llvm.trap()
// expected-error @+1 {{an intrinsic cannot be a `personality`}}
llvm.func @intrinsic_personality() attributes {personality = @llvm.trap} {
  llvm.return
}

// -----

// expected-error @+1 {{a value cannot have the type}}
llvm.func @llvm.takes.opaque(!llvm.struct<"unknown", opaque>)

// -----

// expected-error @+1 {{array of `(i32, ptr, ptr)`}}
llvm.mlir.global @llvm.global_ctors() : !llvm.array<0 x struct<(f32, f32)>>

// -----

// expected-error @+1 {{an array cannot hold `!llvm.x86_amx`}}
llvm.mlir.global @tiles() : !llvm.array<3 x !llvm.x86_amx>

// -----

// expected-error @+1 {{this list cannot be empty}}
llvm.mlir.global appending @llvm.compiler.used() : !llvm.array<0 x ptr>

// -----

llvm.mlir.global external @llvm.used() : !llvm.array<1 x ptr>
llvm.func @address_of_a_list() {
  // expected-error @+1 {{LLVM's own lists}}
  %list = llvm.mlir.addressof @llvm.used : !llvm.ptr
  llvm.return
}
