// RUN: rappel opt %s | FileCheck %s
// RUN: rappel opt %s --mlir-print-op-generic | rappel opt | FileCheck %s

func.func @forms(%i: i32, %x: f32, %m: vector<2xi1>) {
  // CHECK: %true = arith.constant true
  %true = arith.constant true
  // CHECK: %{{.*}}-3_i8 = arith.constant -3 : i8
  %c-3_i8 = arith.constant -3 : i8
  // CHECK: %c4 = arith.constant 4 : index
  %c4 = arith.constant 4 : index
  // CHECK: %cst = arith.constant dense<1.500000e+00> : vector<[2]xf32>
  %cst = arith.constant dense<1.500000e+00> : vector<[2]xf32>
  // CHECK: %vscale = vector.vscale
  %vscale = vector.vscale
  // CHECK: %c4_vscale = arith.muli %vscale, %c4 : index
  %c4_vscale = arith.muli %vscale, %c4 : index
  // CHECK: %{{.*}} = arith.shli %{{.*}}, %{{.*}} overflow<nsw, nuw> : i32
  %0 = arith.shli %i, %i overflow<nsw, nuw> : i32
  // CHECK: %{{.*}} = arith.shrui %{{.*}}, %{{.*}} exact : i32
  %1 = arith.shrui %i, %i exact : i32
  // CHECK: %sum, %overflow = arith.addui_extended %{{.*}}, %{{.*}} : i32, i1
  %sum, %overflow = arith.addui_extended %i, %i : i32, i1
  // CHECK: %low, %high = arith.mulsi_extended %{{.*}}, %{{.*}} : i32
  %low, %high = arith.mulsi_extended %i, %i : i32
  // CHECK: %{{.*}} = arith.cmpf ult, %{{.*}}, %{{.*}} fastmath<nnan,ninf> : f32
  %2 = arith.cmpf ult, %x, %x fastmath<nnan,ninf> : f32
  // CHECK: %{{.*}} = arith.truncf %{{.*}} upward fastmath<fast> : f32 to f16
  %3 = arith.truncf %x upward fastmath<fast> : f32 to f16
  // CHECK: %{{.*}} = arith.select %{{.*}}, %{{.*}}, %{{.*}} : vector<2xi1>, vector<2xi1>
  %4 = arith.select %m, %m, %m : vector<2xi1>, vector<2xi1>
  // CHECK: %{{.*}} = arith.select %true, %{{.*}}, %{{.*}} : vector<2xi1>
  %5 = arith.select %true, %m, %m : vector<2xi1>
  return
}
