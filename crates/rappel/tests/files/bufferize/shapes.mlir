// RUN: rappel run %s | FileCheck %s

!t = tensor<?xi32>

func.func private @size(%t: tensor<*xi32>) {
  %c0 = arith.constant 0 : index
  %size = tensor.dim %t, %c0 : tensor<*xi32>
  %row = tensor.cast %t : tensor<*xi32> to !t
  %c1 = arith.constant 1 : index
  %end = arith.subi %size, %c1 : index
  %last = tensor.extract %row[%end] : !t
  %n = arith.index_cast %size : index to i32
  %both = vector.from_elements %n, %last : vector<2xi32>
  vector.print %both : vector<2xi32>
  return
}

func.func private @pick(%which: i32, %t: !t) -> tensor<*xi32> {
  %new = arith.addi %t, %t : !t
  cf.switch %which : i32, [default: ^done(%t : !t), 1: ^done(%new : !t), 2: ^done(%new : !t)]
^done(%r: !t):
  %any = tensor.cast %r : !t to tensor<*xi32>
  return %any : tensor<*xi32>
^never:
  %unused = tensor.insert %which into %t[%i] : !t
  %i = arith.constant 0 : index
  cf.br ^done(%unused : !t)
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32

  // A tensor grows from nothing.
  // CHECK: ( 3, 2 )
  %nothing = arith.constant dense<> : tensor<0xi32>
  %start = tensor.cast %nothing : tensor<0xi32> to !t
  %grown = affine.for %i = 0 to 3 iter_args(%t = %start) -> !t {
    %n = arith.index_cast %i : index to i32
    %item = tensor.from_elements %n : tensor<1xi32>
    %longer = tensor.concat dim(0) %t, %item : (!t, tensor<1xi32>) -> !t
    affine.yield %longer : !t
  }
  %any = tensor.cast %grown : !t to tensor<*xi32>
  call @size(%any) : (tensor<*xi32>) -> ()

  // CHECK-NEXT: ( 3, 4 )
  %picked = call @pick(%one, %grown) : (i32, !t) -> tensor<*xi32>
  call @size(%picked) : (tensor<*xi32>) -> ()

  // Unranked tensors go round a loop, and through a switch.
  // CHECK-NEXT: ( 3, 16 )
  %c3 = arith.constant 3 : index
  %looped = scf.for %i = %c0 to %c3 step %c1 iter_args(%t = %picked) -> tensor<*xi32> {
    %next = scf.index_switch %i -> tensor<*xi32>
    case 1 {
      scf.yield %t : tensor<*xi32>
    }
    default {
      %twice = arith.addi %t, %t : tensor<*xi32>
      scf.yield %twice : tensor<*xi32>
    }
    scf.yield %next : tensor<*xi32>
  }
  call @size(%looped) : (tensor<*xi32>) -> ()

  // CHECK-NEXT: 2
  %z = arith.constant dense<(1.0, 2.0)> : tensor<complex<f32>>
  %wide = tensor.expand_shape %z [] output_shape [1, 1] : tensor<complex<f32>> into tensor<1x1xcomplex<f32>>
  %element = tensor.extract %wide[%c0, %c0] : tensor<1x1xcomplex<f32>>
  %imaginary = complex.im %element : complex<f32>
  vector.print %imaginary : f32

  // CHECK-NEXT: ( 5, 6 )
  %pair = arith.constant dense<[5, 6]> : vector<2xi32>
  %pairs = tensor.splat %pair[%c3] : tensor<?xvector<2xi32>>
  %second = tensor.extract %pairs[%c1] : tensor<?xvector<2xi32>>
  vector.print %second : vector<2xi32>

  // CHECK-NEXT: 1
  %bits = arith.constant dense<[true, false]> : tensor<2xi1>
  %yes = tensor.extract %bits[%c0] : tensor<2xi1>
  %set = tensor.insert %yes into %bits[%c1] : tensor<2xi1>
  %bit = tensor.extract %set[%c1] : tensor<2xi1>
  vector.print %bit : i1
  return
}
