// Stencil: seven taps down each column, with the columns outermost.
func.func @kernel(%A: memref<486x700xf32>, %w: memref<7xf32>, %B: memref<480x700xf32>) {
  %k0 = arith.constant 0.0 : f32
  affine.for %x = 0 to 700 {
    affine.for %y = 0 to 480 {
      %0 = affine.for %k = 0 to 7 iter_args(%s_k = %k0) -> (f32) {
        %1 = affine.load %A[%y + %k, %x] : memref<486x700xf32>
        %2 = affine.load %w[%k] : memref<7xf32>
        %3 = arith.mulf %1, %2 : f32
        %4 = arith.addf %s_k, %3 : f32
        affine.yield %4 : f32
      }
      affine.store %0, %B[%y, %x] : memref<480x700xf32>
    }
  }
  return
}
