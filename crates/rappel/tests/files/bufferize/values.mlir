// RUN: rappel run %s | FileCheck %s
// RUN: rappel opt %s --one-shot-bufferize=bufferize-function-boundaries --buffer-deallocation-pipeline | rappel run - | FileCheck %s
// RUN: rappel opt %s --eliminate-empty-tensors --empty-tensor-to-alloc-tensor --one-shot-bufferize | rappel run - | FileCheck %s

!t = tensor<4xi32>

func.func private @show(%t: !t) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %v = vector.transfer_read %t[%c0], %pad : !t, vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}

func.func private @count() -> !t {
  %t = tensor.generate {
  ^bb0(%i: index):
    %n = arith.index_cast %i : index to i32
    tensor.yield %n : i32
  } : !t
  return %t : !t
}

func.func private @clobber(%t: !t {bufferization.writable = true}) -> !t {
  %r = arith.muli %t, %t : !t
  return %r : !t
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %nine = arith.constant 9 : i32
  %yes = arith.constant true

  // A view that is read later keeps the old elements.
  // CHECK: ( 9, 1, 2, 3 )
  // CHECK-NEXT: 0
  %a = call @count() : () -> !t
  %view = tensor.extract_slice %a[0] [2] [1] : !t to tensor<2xi32>
  %a2 = tensor.insert %nine into %a[%c0] : !t
  call @show(%a2) : (!t) -> ()
  %old = tensor.extract %view[%c0] : tensor<2xi32>
  vector.print %old : i32

  // A slice that is put back is still read after the whole has changed.
  // CHECK-NEXT: ( 9, 9, 2, 3 )
  // CHECK-NEXT: 1
  %b = call @count() : () -> !t
  %slice = tensor.extract_slice %b[0] [2] [1] : !t to tensor<2xi32>
  %slice2 = tensor.insert %nine into %slice[%c0] : tensor<2xi32>
  %b2 = tensor.insert_slice %slice2 into %b[0] [2] [1] : tensor<2xi32> into !t
  %b3 = tensor.insert %nine into %b2[%c1] : !t
  call @show(%b3) : (!t) -> ()
  %kept = tensor.extract %slice2[%c1] : tensor<2xi32>
  vector.print %kept : i32

  // A slice overlaps the place where it is put.
  // CHECK-NEXT: ( 0, 1, 1, 3 )
  %c = call @count() : () -> !t
  %low = tensor.extract_slice %c[0] [2] [1] : !t to tensor<2xi32>
  %c2 = tensor.insert_slice %low into %c[0] [2] [2] : tensor<2xi32> into !t
  call @show(%c2) : (!t) -> ()

  // An update in a loop is read beside the old tensor, and the first tensor after the loop.
  // CHECK-NEXT: ( 0, 1, 3, 6 )
  // CHECK-NEXT: ( 0, 1, 2, 3 )
  %d = call @count() : () -> !t
  %d2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%t = %d) -> !t {
    %j = arith.addi %i, %c1 : index
    %spoiled = tensor.insert %nine into %t[%j] : !t
    %x = tensor.extract %spoiled[%i] : !t
    %y = tensor.extract %t[%j] : !t
    %sum = arith.addi %x, %y : i32
    %next = tensor.insert %sum into %spoiled[%j] : !t
    scf.yield %next : !t
  }
  call @show(%d2) : (!t) -> ()
  call @show(%d) : (!t) -> ()

  // What a branch has chosen outlives an update of the original.
  // CHECK-NEXT: ( 9, 1, 2, 3 )
  // CHECK-NEXT: ( 0, 1, 2, 3 )
  %e = call @count() : () -> !t
  %chosen = scf.if %yes -> !t {
    scf.yield %e : !t
  } else {
    scf.yield %d2 : !t
  }
  %e2 = tensor.insert %nine into %e[%c0] : !t
  call @show(%e2) : (!t) -> ()
  call @show(%chosen) : (!t) -> ()

  // A callee that writes its argument gets a copy, however it is called.
  // CHECK-NEXT: ( 0, 1, 16, 81 )
  // CHECK-NEXT: ( 0, 1, 2, 3 )
  // CHECK-NEXT: ( 0, 1, 4, 9 )
  %f = call @count() : () -> !t
  %f2 = call @clobber(%f) : (!t) -> !t
  %callee = func.constant @clobber : (!t) -> !t
  %f3 = func.call_indirect %callee(%f2) : (!t) -> !t
  call @show(%f3) : (!t) -> ()
  call @show(%f) : (!t) -> ()
  call @show(%f2) : (!t) -> ()

  // No round sees what another has written.
  // CHECK-NEXT: ( 3, 2, 1, 0 )
  %g = call @count() : () -> !t
  %g2 = scf.forall (%i) in (4) shared_outs(%out = %g) -> !t {
    %j = arith.subi %c3, %i : index
    %piece = tensor.extract_slice %out[%j] [1] [1] : !t to tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %piece into %out[%i] [1] [1] : tensor<1xi32> into !t
    }
  }
  call @show(%g2) : (!t) -> ()

  // Each user of a fill starts from its value.
  // CHECK-NEXT: ( 0, 9, 9, 9 )
  // CHECK-NEXT: ( 9, 1, 9, 9 )
  %h = tensor.splat %nine : !t
  %h2 = tensor.insert %old into %h[%c0] : !t
  %h3 = tensor.insert %kept into %h[%c1] : !t
  call @show(%h2) : (!t) -> ()
  call @show(%h3) : (!t) -> ()
  return
}
