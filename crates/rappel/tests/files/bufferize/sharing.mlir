// REQUIRES: libomp
// RUN: rappel run %s | FileCheck %s
// RUN: rappel run %s -O2 | FileCheck %s
// RUN: not rappel opt %s --one-shot-bufferize 2>&1 | FileCheck %s --check-prefix=OPT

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

// CHECK: ( 7, 1, 2, 3 )
// CHECK-NEXT: ( 7, 7, 7, 7 )
// CHECK-NEXT: ( 0, 1, 2, 3 )
func.func @a_choice_is_overwritten(%flag: i1, %at: index, %n: i32) {
  %a = call @count() : () -> !t
  %b = call @count() : () -> !t
  %either = arith.select %flag, %a, %b : !t
  %changed = tensor.insert %n into %a[%at] : !t
  %filled = linalg.fill ins(%n : i32) outs(%either : !t) -> !t
  call @show(%changed) : (!t) -> ()
  call @show(%filled) : (!t) -> ()
  call @show(%a) : (!t) -> ()
  return
}

// CHECK-NEXT: ( 7, 1, 1, 1 )
// CHECK-NEXT: ( 7, 2, 2, 2 )
func.func @a_stride_is_zero(%zero: index, %n: i32) {
  %a = call @count() : () -> !t
  %ones = tensor.extract_slice %a[1] [4] [0] : !t to !t
  %first = tensor.insert %n into %ones[%zero] : !t
  call @show(%first) : (!t) -> ()
  %b = call @count() : () -> !t
  %twos = tensor.extract_slice %b[2] [6] [%zero] : !t to tensor<6xi32>
  %some = tensor.extract_slice %twos[1] [4] [1] : tensor<6xi32> to !t
  %second = tensor.insert %n into %some[%zero] : !t
  call @show(%second) : (!t) -> ()
  return
}

// CHECK-NEXT: ( 0, 1, 2, 3 )
// CHECK-NEXT: ( 7, 1, 2, 3 )
func.func @a_task_runs_later(%at: index, %n: i32) {
  omp.parallel {
    omp.single {
      %a = func.call @count() : () -> !t
      // OPT: error: omp.task: a task cannot use a tensor from outside it
      omp.task {
        func.call @show(%a) : (!t) -> ()
        omp.terminator
      }
      %changed = tensor.insert %n into %a[%at] : !t
      omp.taskwait
      func.call @show(%changed) : (!t) -> ()
      omp.terminator
    }
    omp.terminator
  }
  return
}

// CHECK-NEXT: {{^}}3{{$}}
// CHECK-NEXT: {{^}}6{{$}}
func.func @a_buffer_lasts_until_a_terminator_with_regions(%zero: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.forall (%i) = (3) to (4) step (1) {
    %a = func.call @count() : () -> !t
    %m = bufferization.to_buffer %a : !t to memref<4xi32>
    %n = memref.load %m[%i] : memref<4xi32>
    vector.print %n : i32
  }
  %sum = scf.parallel (%i) = (%c0) to (%c4) step (%c1) init (%zero) -> i32 {
    %a = func.call @count() : () -> !t
    %m = bufferization.to_buffer %a : !t to memref<4xi32>
    %n = memref.load %m[%i] : memref<4xi32>
    scf.reduce(%n : i32) {
    ^bb0(%x: i32, %y: i32):
      %both = arith.addi %x, %y : i32
      scf.reduce.return %both : i32
    }
  }
  vector.print %sum : i32
  return
}

// CHECK-NEXT: {{^}}5{{$}}
// CHECK-NEXT: {{^}}3{{$}}
func.func @only_sizes_are_asked(%zero: index) {
  %c1 = arith.constant 1 : index
  %first = tensor.empty() : tensor<3x5xi32>
  %vague = tensor.cast %first : tensor<3x5xi32> to tensor<?x?xi32>
  %columns = tensor.dim %vague, %c1 : tensor<?x?xi32>
  vector.print %columns : index
  %second = tensor.empty() : tensor<3x5xi32>
  %rows = tensor.dim %second, %zero : tensor<3x5xi32>
  vector.print %rows : index
  return
}

func.func @main() {
  %yes = arith.constant true
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %seven = arith.constant 7 : i32
  call @a_choice_is_overwritten(%yes, %c0, %seven) : (i1, index, i32) -> ()
  call @a_stride_is_zero(%c0, %seven) : (index, i32) -> ()
  call @a_task_runs_later(%c0, %seven) : (index, i32) -> ()
  call @a_buffer_lasts_until_a_terminator_with_regions(%zero) : (i32) -> ()
  call @only_sizes_are_asked(%c0) : (index) -> ()
  return
}
