// Variables: the nearest of some centres to each point.
func.func @kernel(%X: memref<8x4000xf32>, %Z: memref<40x8xf32>, %N: memref<4000xi32>) {
  %k1000000_f32 = arith.constant 1000000.0 : f32
  %k0_i32 = arith.constant 0 : i32
  %k0_f32 = arith.constant 0.0 : f32
  %best = memref.alloca() : memref<f32>
  %at = memref.alloca() : memref<i32>
  %d = memref.alloca() : memref<f32>
  %t = memref.alloca() : memref<f32>
  affine.for %i = 0 to 4000 {
    affine.store %k1000000_f32, %best[] : memref<f32>
    affine.store %k0_i32, %at[] : memref<i32>
    affine.for %c = 0 to 40 {
      affine.store %k0_f32, %d[] : memref<f32>
      affine.for %k = 0 to 8 {
        %0 = affine.load %X[%k, %i] : memref<8x4000xf32>
        %1 = affine.load %Z[%c, %k] : memref<40x8xf32>
        %2 = arith.subf %0, %1 : f32
        affine.store %2, %t[] : memref<f32>
        %3 = affine.load %d[] : memref<f32>
        %4 = affine.load %t[] : memref<f32>
        %5 = affine.load %t[] : memref<f32>
        %6 = arith.mulf %4, %5 : f32
        %7 = arith.addf %3, %6 : f32
        affine.store %7, %d[] : memref<f32>
      }
      %8 = affine.load %d[] : memref<f32>
      %9 = affine.load %best[] : memref<f32>
      %10 = arith.cmpf olt, %8, %9 : f32
      scf.if %10 {
        %11 = affine.load %d[] : memref<f32>
        affine.store %11, %best[] : memref<f32>
        %12 = arith.index_cast %c : index to i32
        affine.store %12, %at[] : memref<i32>
      }
    }
    %13 = affine.load %at[] : memref<i32>
    affine.store %13, %N[%i] : memref<4000xi32>
  }
  return
}
