// C += A * B
func.func @matmul(%A: memref<128x96xf32>, %B: memref<96x192xf32>, %C: memref<128x192xf32>) {
  affine.for %i = 0 to 128 {
    affine.for %j = 0 to 192 {
      affine.for %k = 0 to 96 {
        %a = affine.load %A[%i, %k] : memref<128x96xf32>
        %b = affine.load %B[%k, %j] : memref<96x192xf32>
        %c = affine.load %C[%i, %j] : memref<128x192xf32>
        %product = arith.mulf %a, %b : f32
        %sum = arith.addf %c, %product : f32
        affine.store %sum, %C[%i, %j] : memref<128x192xf32>
      }
    }
  }
  return
}
