// MLIR 22 wrote alias-scopes.mlirbc from this file, with a copy of the domain in each scope. In two domains, these
// accesses would be independent.
// RUN: rappel opt %s -o %t && rappel opt %S/alias-scopes.mlirbc | cmp - %t

#domain = #llvm.alias_scope_domain<id = distinct[0]<>, description = "both">
#first = #llvm.alias_scope<id = distinct[1]<>, domain = #domain>
#second = #llvm.alias_scope<id = distinct[2]<>, domain = #domain>
#apart = #llvm.alias_scope<id = distinct[3]<>, domain = <id = distinct[4]<>, description = "another">>

llvm.func @f(%p: !llvm.ptr, %x: i32) -> i32 {
  llvm.store %x, %p {alias_scopes = [#first, #second]} : i32, !llvm.ptr
  %y = llvm.load %p {noalias_scopes = [#first, #apart]} : !llvm.ptr -> i32
  llvm.return %y : i32
}
