// Elementwise: a new buffer is filled, added to, and read once.
func.func @kernel(%X: memref<700x1500xf32>, %Y: memref<700x1500xf32>) {
  %k0_5 = arith.constant 0.5 : f32
  %T = memref.alloc() {alignment = 64 : i64} : memref<700x1500xf32>
  affine.for %i = 0 to 700 {
    affine.for %j = 0 to 1500 {
      affine.store %k0_5, %T[%i, %j] : memref<700x1500xf32>
    }
  }
  affine.for %i = 0 to 700 {
    affine.for %j = 0 to 1500 {
      %0 = affine.load %T[%i, %j] : memref<700x1500xf32>
      %1 = affine.load %X[%i, %j] : memref<700x1500xf32>
      %2 = affine.load %X[%i, %j] : memref<700x1500xf32>
      %3 = arith.mulf %1, %2 : f32
      %4 = arith.addf %0, %3 : f32
      affine.store %4, %T[%i, %j] : memref<700x1500xf32>
    }
  }
  affine.for %i = 0 to 700 {
    affine.for %j = 0 to 1500 {
      %5 = affine.load %T[%i, %j] : memref<700x1500xf32>
      %6 = affine.load %X[%i, %j] : memref<700x1500xf32>
      %7 = arith.mulf %5, %6 : f32
      affine.store %7, %Y[%i, %j] : memref<700x1500xf32>
    }
  }
  memref.dealloc %T : memref<700x1500xf32>
  return
}
