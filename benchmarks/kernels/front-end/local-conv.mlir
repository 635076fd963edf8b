// Variables: a 2-D convolution whose sum is a local variable.
func.func @kernel(%I: memref<260x300xf32>, %W: memref<5x5xf32>, %O: memref<256x296xf32>) {
  %k0_f32 = arith.constant 0.0 : f32
  %s = memref.alloca() : memref<f32>
  affine.for %y = 0 to 256 {
    affine.for %x = 0 to 296 {
      affine.store %k0_f32, %s[] : memref<f32>
      affine.for %p = 0 to 5 {
        affine.for %q = 0 to 5 {
          %0 = affine.load %s[] : memref<f32>
          %1 = affine.load %I[%y + %p, %x + %q] : memref<260x300xf32>
          %2 = affine.load %W[%p, %q] : memref<5x5xf32>
          %3 = arith.mulf %1, %2 : f32
          %4 = arith.addf %0, %3 : f32
          affine.store %4, %s[] : memref<f32>
        }
      }
      %5 = affine.load %s[] : memref<f32>
      affine.store %5, %O[%y, %x] : memref<256x296xf32>
    }
  }
  return
}
