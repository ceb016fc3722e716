// RUN: rappel compile %s --split-input-file --verify-diagnostics
// What verifies, but has no meaning or is too large to unroll.

func.func @f(%f: f32) {
  // expected-error @+1 {{only the last dimension may be scalable}}
  %0 = vector.broadcast %f : f32 to vector<[4]x2xf32>
  vector.print %0 : vector<[4]x2xf32>
  return
}

// -----

func.func @f(%f: f32) {
  // expected-error @+1 {{more than 1048576 elements}}
  vector.broadcast %f : f32 to vector<2000000000xf32>
  return
}

// -----

func.func @f(%v: vector<1024x1024xf32>) {
  // expected-error @+1 {{which is the limit}}
  vector.contract {iterator_types = ["parallel", "parallel", "reduction"], indexing_maps = [
      affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>]}
    %v, %v, %v : vector<1024x1024xf32>, vector<1024x1024xf32> into vector<1024x1024xf32>
  return
}

// -----

func.func @f(%v: vector<[2]xf32>) {
  // expected-error @+1 {{takes a scalable dimension for a fixed one}}
  vector.to_elements %v : vector<[2]xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %w: vector<2x8xf32>) {
  // expected-error @+1 {{differ in shape}}
  vector.insert %v, %w[0] : vector<4xf32> into vector<2x8xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %f: f32) {
  // expected-error @+1 {{`xor` cannot combine}}
  vector.multi_reduction <xor>, %v, %f [0] : vector<4xf32> to f32
  return
}

// -----

func.func @f(%m: memref<8xi8>, %i: index, %pad: i8) {
  // expected-error @+1 {{is not made of `i8`}}
  vector.transfer_read %m[%i], %pad : memref<8xi8>, vector<2xf32>
  return
}

// -----

func.func @f(%v: vector<[4]xf32>) {
  // expected-error @+1 {{never fits}}
  vector.scalable.extract %v[4] : vector<[4]xf32> from vector<[4]xf32>
  return
}
