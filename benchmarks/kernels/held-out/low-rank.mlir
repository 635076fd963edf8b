// Contraction: X passes through two thin matrices, by way of a new buffer.
func.func @kernel(%X: memref<300x400xf32>, %A: memref<400x24xf32>, %B: memref<24x360xf32>, %Y: memref<300x360xf32>) {
  %k0 = arith.constant 0.0 : f32
  %T = memref.alloc() {alignment = 64 : i64} : memref<300x24xf32>
  affine.for %i = 0 to 300 {
    affine.for %r = 0 to 24 {
      affine.store %k0, %T[%i, %r] : memref<300x24xf32>
      affine.for %k = 0 to 400 {
        %0 = affine.load %T[%i, %r] : memref<300x24xf32>
        %1 = affine.load %X[%i, %k] : memref<300x400xf32>
        %2 = affine.load %A[%k, %r] : memref<400x24xf32>
        %3 = arith.mulf %1, %2 : f32
        %4 = arith.addf %0, %3 : f32
        affine.store %4, %T[%i, %r] : memref<300x24xf32>
      }
    }
  }
  affine.for %i = 0 to 300 {
    affine.for %j = 0 to 360 {
      affine.for %r = 0 to 24 {
        %5 = affine.load %Y[%i, %j] : memref<300x360xf32>
        %6 = affine.load %T[%i, %r] : memref<300x24xf32>
        %7 = affine.load %B[%r, %j] : memref<24x360xf32>
        %8 = arith.mulf %6, %7 : f32
        %9 = arith.addf %5, %8 : f32
        affine.store %9, %Y[%i, %j] : memref<300x360xf32>
      }
    }
  }
  memref.dealloc %T : memref<300x24xf32>
  return
}
