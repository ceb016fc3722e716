// RUN: rappel compile %s --remarks -o %t.ll 2>&1 | FileCheck %s --allow-empty
// RUN: rappel compile %s --mlir-print-ir-after=prepare -o %t.ll 2>&1 | FileCheck %s --check-prefix=IR
// CHECK-NOT: remark
// IR: func.func private @chain
// IR-NOT: memref.copy

!t = tensor<8x8xf32>

func.func private @chain(%x: f32, %i: index) -> !t {
  %a = tensor.splat %x : !t
  %b = tensor.insert %x into %a[%i, %i] : !t
  %c = arith.mulf %b, %b : !t
  %d = math.exp %c : !t
  return %d : !t
}

func.func private @tiles(%t: !t {bufferization.writable = true}, %x: f32, %n: index, %flag: i1) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %r = scf.for %i = %c0 to %n step %c2 iter_args(%a = %t) -> !t {
    %row = tensor.extract_slice %a[%i, 0] [2, 8] [1, 1] : !t to tensor<2x8xf32>
    %done = scf.for %j = %c0 to %n step %c2 iter_args(%b = %row) -> tensor<2x8xf32> {
      %tile = tensor.extract_slice %b[0, %j] [2, 2] [1, 1] : tensor<2x8xf32> to tensor<2x2xf32>
      %new = scf.if %flag -> tensor<2x2xf32> {
        %changed = tensor.insert %x into %tile[%c0, %c0] : tensor<2x2xf32>
        scf.yield %changed : tensor<2x2xf32>
      } else {
        scf.yield %tile : tensor<2x2xf32>
      }
      %back = tensor.insert_slice %new into %b[%c0, %j] [2, 2] [1, 1] : tensor<2x2xf32> into tensor<2x8xf32>
      scf.yield %back : tensor<2x8xf32>
    }
    %back = tensor.insert_slice %done into %a[%i, 0] [2, 8] [1, 1] : tensor<2x8xf32> into !t
    scf.yield %back : !t
  }
  return
}

func.func private @threads(%x: f32) -> !t {
  %room = tensor.empty() : !t
  %r = scf.forall (%i) in (8) shared_outs(%out = %room) -> !t {
    %row = tensor.extract_slice %out[%i, 0] [1, 8] [1, 1] : !t to tensor<8xf32>
    %full = linalg.fill ins(%x : f32) outs(%row : tensor<8xf32>) -> tensor<8xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %full into %out[%i, 0] [1, 8] [1, 1] : tensor<8xf32> into !t
    }
  }
  return %r : !t
}

func.func private @in_its_destination(%t: !t {bufferization.writable = true}, %a: !t) {
  %sum = linalg.matmul ins(%a, %a : !t, !t) outs(%t : !t) -> !t
  %same = bufferization.materialize_in_destination %sum in %t : (!t, !t) -> !t
  return
}

func.func private @shared_fill(%a: !t, %x: f32) -> (!t, !t) {
  %zeros = tensor.splat %x : !t
  %b = linalg.matmul ins(%a, %a : !t, !t) outs(%zeros : !t) -> !t
  %c = linalg.matmul ins(%a, %b : !t, !t) outs(%zeros : !t) -> !t
  return %b, %c : !t, !t
}

func.func private @weights_and_swaps(%w: !t, %x: f32, %flag: i1) -> !t {
  %one = tensor.splat %x : !t
  %two = arith.addf %w, %one : !t
  %three = tensor.splat %x : !t
  %r:3 = scf.while (%same = %w, %a = %two, %b = %three) : (!t, !t, !t) -> (!t, !t, !t) {
    scf.condition(%flag) %same, %b, %a : !t, !t, !t
  } do {
  ^bb0(%same: !t, %a: !t, %b: !t):
    %sum = linalg.matmul ins(%same, %b : !t, !t) outs(%a : !t) -> !t
    scf.yield %same, %sum, %b : !t, !t, !t
  }
  return %r#1 : !t
}

func.func private @loop_of_branches(%x: f32, %i: index, %flag: i1) -> !t {
  %first = tensor.splat %x : !t
  cf.br ^head(%first : !t)
^head(%a: !t):
  %b = tensor.insert %x into %a[%i, %i] : !t
  cf.cond_br %flag, ^head(%b : !t), ^exit
^exit:
  return %b : !t
}

func.func private @choices_that_are_read(%t: !t, %x: f32, %i: index, %flag: i1) -> f32 {
  %local = tensor.splat %x : !t
  %either = arith.select %flag, %t, %local : !t
  %any = scf.if %flag -> !t {
    scf.yield %either : !t
  } else {
    %new = tensor.splat %x : !t
    scf.yield %new : !t
  }
  %y = tensor.extract %any[%i, %i] : !t
  return %y : f32
}
