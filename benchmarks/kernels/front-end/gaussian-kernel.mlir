// Library functions: the exponential of each squared distance.
func.func @kernel(%X: memref<300x64xf32>, %Z: memref<64x320xf32>, %O: memref<300x320xf32>) {
  %k0_f32 = arith.constant 0.0 : f32
  %km0_01_f32 = arith.constant -0.01 : f32
  %s = memref.alloca() : memref<f32>
  %d = memref.alloca() : memref<f32>
  affine.for %i = 0 to 300 {
    affine.for %j = 0 to 320 {
      affine.store %k0_f32, %s[] : memref<f32>
      affine.for %k = 0 to 64 {
        %0 = affine.load %X[%i, %k] : memref<300x64xf32>
        %1 = affine.load %Z[%k, %j] : memref<64x320xf32>
        %2 = arith.subf %0, %1 : f32
        affine.store %2, %d[] : memref<f32>
        %3 = affine.load %s[] : memref<f32>
        %4 = affine.load %d[] : memref<f32>
        %5 = affine.load %d[] : memref<f32>
        %6 = arith.mulf %4, %5 : f32
        %7 = arith.addf %3, %6 : f32
        affine.store %7, %s[] : memref<f32>
      }
      %8 = affine.load %s[] : memref<f32>
      %9 = arith.mulf %8, %km0_01_f32 : f32
      %10 = math.exp %9 : f32
      affine.store %10, %O[%i, %j] : memref<300x320xf32>
    }
  }
  return
}
