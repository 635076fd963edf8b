// Reduction: the potential at each body, from all the others.
func.func @kernel(%x: memref<900xf32>, %y: memref<900xf32>, %m: memref<900xf32>, %p: memref<900xf32>) {
  %k0 = arith.constant 0.0 : f32
  %k0_01 = arith.constant 0.01 : f32
  affine.for %i = 0 to 900 {
    %0 = affine.for %j = 0 to 900 iter_args(%s_j = %k0) -> (f32) {
      %1 = affine.load %x[%i] : memref<900xf32>
      %2 = affine.load %x[%j] : memref<900xf32>
      %3 = arith.subf %1, %2 : f32
      %4 = affine.load %y[%i] : memref<900xf32>
      %5 = affine.load %y[%j] : memref<900xf32>
      %6 = arith.subf %4, %5 : f32
      %7 = affine.load %m[%j] : memref<900xf32>
      %8 = arith.mulf %3, %3 : f32
      %9 = arith.mulf %6, %6 : f32
      %10 = arith.addf %8, %9 : f32
      %11 = arith.addf %10, %k0_01 : f32
      %12 = math.sqrt %11 : f32
      %13 = arith.divf %7, %12 : f32
      %14 = arith.addf %s_j, %13 : f32
      affine.yield %14 : f32
    }
    affine.store %0, %p[%i] : memref<900xf32>
  }
  return
}
