// RUN: rappel opt %s --split-input-file --verify-diagnostics

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{must be the result's, or else 1}}
  vector.broadcast %v : vector<4xf32> to vector<4x2xf32>
  return
}

// -----

func.func @f(%s: vector<[4]xf32>) {
  // expected-error @+1 {{must be the result's, or else 1}}
  vector.broadcast %s : vector<[4]xf32> to vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{the index 4 is outside}}
  vector.extract %v[4] : f32 from vector<4xf32>
  return
}

// -----

func.func @f(%w: vector<2x4xf32>) {
  // expected-error @+1 {{the result must be}}
  vector.extract %w[0] : f32 from vector<2x4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %z: vector<f32>) {
  // expected-error @+1 {{is inserted as a scalar}}
  vector.insert %z, %v[0] : vector<f32> into vector<4xf32>
  return
}

// -----

func.func @f(%f: f32, %w: vector<2x4xf32>) {
  // expected-error @+1 {{must have rank 1}}
  vector.insert %f, %w[0] : f32 into vector<2x4xf32>
  return
}

// -----

func.func @f(%f: f32) {
  // expected-error @+1 {{a value for each element}}
  vector.from_elements %f : vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{at most 1048576 elements}}
  vector.to_elements %v : vector<4000000000xf32>
  return
}

// -----

func.func @f(%f: f32) {
  // expected-error @+1 {{printed without a value}}
  vector.print %f : f32 str "x"
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{the mask picks 8}}
  vector.shuffle %v, %v [8] : vector<4xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %w: vector<2x4xf32>) {
  // expected-error @+1 {{may differ only}}
  vector.shuffle %v, %w [0] : vector<4xf32>, vector<2x4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{twice the last dimension}}
  vector.interleave %v, %v : vector<4xf32> -> vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{half the last dimension}}
  vector.deinterleave %v : vector<4xf32> -> vector<4xf32>
  return
}

// -----

func.func @f(%s: vector<[4]xf32>) {
  // expected-error @+1 {{must be a multiple}}
  vector.scalable.extract %s[2] : vector<4xf32> from vector<[4]xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %w: vector<2x4xf32>) {
  // expected-error @+1 {{do not fit in dimension 1}}
  vector.insert_strided_slice %v, %w {offsets = [0, 1], strides = [1]} : vector<4xf32> into vector<2x4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{each stride must be 1}}
  vector.extract_strided_slice %v {offsets = [0], sizes = [2], strides = [2]} : vector<4xf32> to vector<2xf32>
  return
}

// -----

func.func @f(%s: vector<[4]xf32>) {
  // expected-error @+1 {{cannot be sliced}}
  vector.extract_strided_slice %s {offsets = [0], sizes = [2], strides = [1]} : vector<[4]xf32> to vector<[2]xf32>
  return
}

// -----

func.func @f(%w: vector<2x4xf32>) {
  // expected-error @+1 {{equally many elements}}
  vector.shape_cast %w : vector<2x4xf32> to vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{has 128 bits}}
  vector.bitcast %v : vector<4xf32> to vector<4xi16>
  return
}

// -----

func.func @f(%w: vector<2x4xf32>) {
  // expected-error @+1 {{each of the 2 dimensions once}}
  vector.transpose %w, [1, 1] : vector<2x4xf32> to vector<4x4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{`xor` cannot combine}}
  vector.reduction <xor>, %v : vector<4xf32> into f32
  return
}

// -----

func.func @f(%v: vector<4xf32>, %w: vector<2x4xf32>) {
  // expected-error @+1 {{the result must be}}
  vector.multi_reduction <add>, %w, %v [1] : vector<2x4xf32> to vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %w: vector<2x4xf32>) {
  // expected-error @+1 {{without dimension 1}}
  vector.scan <add>, %w, %v {inclusive = true, reduction_dim = 1} : vector<2x4xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %s: vector<[4]xf32>) {
  // expected-error @+1 {{may be scalable only if}}
  vector.outerproduct %s, %v : vector<[4]xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%w: vector<2x4xf32>) {
  // expected-error @+1 {{some reduction must run}}
  vector.contract {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} %w, %w, %w : vector<2x4xf32>, vector<2x4xf32> into vector<2x4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %w: vector<2x4xf32>) {
  // expected-error @+1 {{runs along sizes}}
  vector.contract {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (j)>], iterator_types = ["reduction", "parallel"]} %w, %v, %v : vector<2x4xf32>, vector<4xf32> into vector<4xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{if one bound is 0}}
  vector.constant_mask [0, 3] : vector<2x4xi1>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{all set or all clear}}
  vector.constant_mask [2] : vector<[4]xi1>
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @+1 {{takes 2 bounds}}
  vector.create_mask %i : vector<2x4xi1>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %k: vector<4xi1>) {
  // expected-error @+1 {{cannot be masked}}
  vector.mask %k { vector.fma %v, %v, %v : vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %k: vector<4xi1>) {
  // expected-error @+1 {{the mask must be}}
  vector.mask %k { vector.outerproduct %v, %v : vector<4xf32>, vector<4xf32> } : vector<4xi1> -> vector<4x4xf32>
  return
}

// -----

func.func @f(%f: f32, %v: vector<4xf32>, %k: vector<4xi1>) {
  // expected-error @+1 {{takes no pass-through}}
  vector.mask %k, %f { vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32
  return
}

// -----

func.func @f(%i: index, %m: memref<?x8xf32>) {
  // expected-error @+1 {{takes 2 indices, but there are 1}}
  vector.load %m[%i] : memref<?x8xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%i: index, %v: vector<4xf32>, %m: memref<?x8xf32>) {
  // expected-error @+1 {{power of 2}}
  vector.store %v, %m[%i, %i] {alignment = 3} : memref<?x8xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%i: index, %w: vector<2x4xf32>, %k: vector<4xi1>, %m: memref<?x8xf32>) {
  // expected-error @+1 {{the mask must have the shape}}
  vector.maskedstore %m[%i, %i], %k, %w : memref<?x8xf32>, vector<4xi1>, vector<2x4xf32>
  return
}

// -----

func.func @f(%i: index, %n: vector<4xi32>, %k: vector<4xi1>, %m: memref<?x8xf32>) {
  // expected-error @+1 {{the same element type}}
  vector.scatter %m[%i, %i][%n], %k, %n : memref<?x8xf32>, vector<4xi32>, vector<4xi1>, vector<4xi32>
  return
}

// -----

func.func @f(%m: memref<?x8xf32>) {
  // expected-error @+1 {{a static shape}}
  vector.type_cast %m : memref<?x8xf32> to memref<?xvector<8xf32>>
  return
}

// -----

func.func @f(%f: f32, %i: index, %t: tensor<8xf32>) {
  // expected-error @+1 {{there must be a `permutation_map`}}
  vector.transfer_read %t[%i], %f : tensor<8xf32>, vector<2x4xf32>
  return
}

// -----

func.func @f(%f: f32, %i: index, %m: memref<?x8xf32>) {
  // expected-error @+1 {{must have 2 entries}}
  vector.transfer_read %m[%i, %i], %f {in_bounds = [true]} : memref<?x8xf32>, vector<2x4xf32>
  return
}

// -----

func.func @f(%f: f32, %i: index, %m: memref<?x8xf32>) {
  // expected-error @+1 {{0 or a different dimension}}
  vector.transfer_read %m[%i, %i], %f {permutation_map = affine_map<(i, j) -> (i + j)>} : memref<?x8xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%i: index, %v: vector<4xf32>, %m: memref<?x8xf32>) {
  // expected-error @+1 {{cannot have a broadcast}}
  vector.transfer_write %v, %m[%i, %i] {permutation_map = affine_map<(i, j) -> (0)>} : vector<4xf32>, memref<?x8xf32>
  return
}

// -----

func.func @f(%f: f32, %i: index, %k: vector<4xi1>, %m: memref<?x8xf32>) {
  vector.transfer_read %m[%i, %i], %f, %k {permutation_map = affine_map<(i, j) -> (j, i)>}
    // expected-error @+1 {{the permutation map must have 1 results}}
    : memref<?x8xf32>, vector<4xf32>
  return
}
