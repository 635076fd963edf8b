// Contraction: the scaled scores of each query against each key, for several heads.
func.func @kernel(%Q: memref<6x150x48xf32>, %K: memref<6x170x48xf32>, %S: memref<6x150x170xf32>) {
  %k0 = arith.constant 0.0 : f32
  %k0_125 = arith.constant 0.125 : f32
  affine.for %h = 0 to 6 {
    affine.for %q = 0 to 150 {
      affine.for %k = 0 to 170 {
        %0 = affine.for %d = 0 to 48 iter_args(%s_d = %k0) -> (f32) {
          %1 = affine.load %Q[%h, %q, %d] : memref<6x150x48xf32>
          %2 = affine.load %K[%h, %k, %d] : memref<6x170x48xf32>
          %3 = arith.mulf %1, %2 : f32
          %4 = arith.addf %s_d, %3 : f32
          affine.yield %4 : f32
        }
        %5 = arith.mulf %0, %k0_125 : f32
        affine.store %5, %S[%h, %q, %k] : memref<6x150x170xf32>
      }
    }
  }
  return
}
