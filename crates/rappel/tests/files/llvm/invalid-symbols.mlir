// RUN: rappel opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{a function without a body must be `external` or `extern_weak`}}
llvm.func internal @f()

// -----

// expected-error @+1 {{`llvm.noalias` is for pointers, not for `i8`}}
llvm.func @f(i8 {llvm.noalias})

// -----

// expected-error @+1 {{`llvm.byval` must be a type}}
llvm.func @f(!llvm.ptr {llvm.byval})

// -----

// expected-error @+1 {{`llvm.sret` is for arguments, not for results}}
llvm.func @f() -> (!llvm.ptr {llvm.sret = i8})

// -----

// expected-error @+1 {{there is no comdat selector `@a::@b`}}
llvm.func @f() comdat(@a::@b)

// -----

// expected-error @+1 {{a function that is `optimize_none` must be `no_inline` too}}
llvm.func @f() attributes {optimize_none} { llvm.return }

// -----

// expected-error @+1 {{this string has the type `!llvm.array<3 x i8>`, not `!llvm.array<4 x i8>`}}
llvm.mlir.global @g("abc") : !llvm.array<4 x i8>

// -----

// expected-error @+1 {{a `common` global must start as zero}}
llvm.mlir.global common @g(1 : i8) : i8

// -----

// expected-error @+1 {{`linkage` follows from the syntax, and cannot be given again}}
llvm.mlir.global @g(1 : i8) {linkage = #llvm.linkage<weak>} : i8

// -----

// expected-error @+1 {{the initializer must return a value of the global's type, `i8`}}
llvm.mlir.global @g() : i8 { llvm.return }

// -----

llvm.mlir.global @g() {addr_space = 1 : i32} : i8
llvm.func @f() {
  // expected-error @+1 {{`@g` is in address space 1, but the result is `!llvm.ptr`}}
  %0 = llvm.mlir.addressof @g : !llvm.ptr
  llvm.return
}

// -----

llvm.func @f() { llvm.return }
llvm.func @g() {
  // expected-error @+1 {{no block of `@f` has the tag `#llvm.blocktag<id = 1>`}}
  %0 = llvm.blockaddress <function = @f, tag = <id = 1>> : !llvm.ptr
  llvm.return
}

// -----

llvm.func @f() {}
// expected-error @+1 {{`@f` must be an `llvm.func` with a body}}
llvm.mlir.global_ctors ctors = [@f], priorities = [0 : i32], data = [#llvm.zero]

// -----

llvm.func @f() { llvm.return }
// expected-error @+1 {{the resolver `@f` must return a pointer}}
llvm.mlir.ifunc @i : !llvm.func<void ()>, !llvm.ptr @f

// -----

// expected-error @+1 {{the region of an alias must return a pointer}}
llvm.mlir.alias @a : i8 {
  %0 = llvm.mlir.zero : i8
  llvm.return %0 : i8
}

// -----

// expected-error @+1 {{LLVM does not have the type `si32`}}
"llvm.func"() <{function_type = !llvm.func<void (si32)>, sym_name = "generic"}> ({}) : () -> ()
