// Draws the Mandelbrot set in the terminal, eight points at a time.

!floats = vector<8xf32>
!counts = vector<8xi32>

memref.global "private" constant @shades : memref<10xi8> = dense<[32, 46, 58, 45, 61, 43, 42, 35, 37, 64]>

func.func private @putchar(i32) -> i32

// For each point c, how many of the first 36 terms of z = z * z + c stay within a circle of radius 2.
func.func private @escape_times(%cx: !floats, %cy: !floats) -> !counts {
  %zero = arith.constant dense<0.0> : !floats
  %four = arith.constant dense<4.0> : !floats
  %none = arith.constant dense<0> : !counts
  %last:3 = affine.for %term = 0 to 36 iter_args(%x = %zero, %y = %zero, %count = %none) -> (!floats, !floats, !counts) {
    %xx = arith.mulf %x, %x : !floats
    %yy = arith.mulf %y, %y : !floats
    %norm = arith.addf %xx, %yy : !floats
    %inside = arith.cmpf ole, %norm, %four : !floats
    %step = arith.extui %inside : vector<8xi1> to !counts
    %counted = arith.addi %count, %step : !counts
    %real = arith.subf %xx, %yy : !floats
    %twice_x = arith.addf %x, %x : !floats
    %next_x = arith.addf %real, %cx : !floats
    %next_y = vector.fma %twice_x, %y, %cy : !floats
    affine.yield %next_x, %next_y, %counted : !floats, !floats, !counts
  }
  return %last#2 : !counts
}

// The coordinate of each of eight cells, from the first one on.
func.func private @coordinates(%first: index, %spread: i32, %origin: f32, %scale: f32) -> !floats {
  %lanes = arith.constant dense<[0, 1, 2, 3, 4, 5, 6, 7]> : !counts
  %start = arith.index_cast %first : index to i32
  %starts = vector.broadcast %start : i32 to !counts
  %spreads = vector.broadcast %spread : i32 to !counts
  %offsets = arith.muli %lanes, %spreads : !counts
  %cells = arith.addi %starts, %offsets : !counts
  %positions = arith.sitofp %cells : !counts to !floats
  %origins = vector.broadcast %origin : f32 to !floats
  %scales = vector.broadcast %scale : f32 to !floats
  %coordinates = vector.fma %positions, %scales, %origins : !floats
  return %coordinates : !floats
}

func.func @main() {
  %same = arith.constant 0 : i32
  %along = arith.constant 1 : i32
  %newline = arith.constant 10 : i32
  %left = arith.constant -2.1 : f32
  %top = arith.constant -1.1 : f32
  %width = arith.constant 0.0390625 : f32
  %height = arith.constant 0.1 : f32
  %shades = memref.get_global @shades : memref<10xi8>
  %times = memref.alloca() : memref<72xi32>
  affine.for %row = 0 to 23 {
    %cy = func.call @coordinates(%row, %same, %top, %height) : (index, i32, f32, f32) -> !floats
    affine.for %column = 0 to 72 step 8 {
      %cx = func.call @coordinates(%column, %along, %left, %width) : (index, i32, f32, f32) -> !floats
      %eight = func.call @escape_times(%cx, %cy) : (!floats, !floats) -> !counts
      vector.store %eight, %times[%column] : memref<72xi32>, !counts
    }
    affine.for %column = 0 to 72 {
      %time = affine.load %times[%column] : memref<72xi32>
      %index = arith.index_cast %time : i32 to index
      %four = arith.constant 4 : index
      %level = arith.divui %index, %four : index
      %shade = memref.load %shades[%level] : memref<10xi8>
      %character = arith.extui %shade : i8 to i32
      func.call @putchar(%character) : (i32) -> i32
    }
    func.call @putchar(%newline) : (i32) -> i32
  }
  return
}
