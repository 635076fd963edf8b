// Contraction: C += transpose(A) B, with odd sizes and the sum in memory.
func.func @kernel(%A: memref<211x187xf32>, %B: memref<211x233xf32>, %C: memref<187x233xf32>) {
  affine.for %i = 0 to 187 {
    affine.for %j = 0 to 233 {
      affine.for %k = 0 to 211 {
        %0 = affine.load %A[%k, %i] : memref<211x187xf32>
        %1 = affine.load %B[%k, %j] : memref<211x233xf32>
        %2 = arith.mulf %0, %1 : f32
        %3 = affine.load %C[%i, %j] : memref<187x233xf32>
        %4 = arith.addf %3, %2 : f32
        affine.store %4, %C[%i, %j] : memref<187x233xf32>
      }
    }
  }
  return
}
