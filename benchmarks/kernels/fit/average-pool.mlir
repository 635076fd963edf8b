// Pooling: the mean of 4x4 windows with stride 2, with channels first.
func.func @kernel(%image: memref<38x92x92xf32>, %out: memref<38x45x45xf32>) {
  %k0 = arith.constant 0.0 : f32
  %k0_0625 = arith.constant 0.0625 : f32
  affine.for %c = 0 to 38 {
    affine.for %y = 0 to 45 {
      affine.for %x = 0 to 45 {
        %sum = affine.for %p = 0 to 4 iter_args(%sum_p = %k0) -> (f32) {
          %sum_1 = affine.for %q = 0 to 4 iter_args(%sum_q = %sum_p) -> (f32) {
            %0 = affine.load %image[%c, %y * 2 + %p, %x * 2 + %q] : memref<38x92x92xf32>
            %1 = arith.addf %sum_q, %0 : f32
            affine.yield %1 : f32
          }
          affine.yield %sum_1 : f32
        }
        %2 = arith.mulf %sum, %k0_0625 : f32
        affine.store %2, %out[%c, %y, %x] : memref<38x45x45xf32>
      }
    }
  }
  return
}
