// Reduction: the least squared distance from each vector to any of a set of codes.
func.func @kernel(%V: memref<1500x16xf32>, %K: memref<100x16xf32>, %d: memref<1500xf32>) {
  %k0 = arith.constant 0.0 : f32
  affine.for %i = 0 to 1500 {
    affine.for %c = 0 to 100 {
      %0 = affine.for %k = 0 to 16 iter_args(%s_k = %k0) -> (f32) {
        %1 = affine.load %V[%i, %k] : memref<1500x16xf32>
        %2 = affine.load %K[%c, %k] : memref<100x16xf32>
        %3 = arith.subf %1, %2 : f32
        %4 = arith.mulf %3, %3 : f32
        %5 = arith.addf %s_k, %4 : f32
        affine.yield %5 : f32
      }
      %6 = affine.load %d[%i] : memref<1500xf32>
      %7 = arith.minimumf %6, %0 : f32
      affine.store %7, %d[%i] : memref<1500xf32>
    }
  }
  return
}
