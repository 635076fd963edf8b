// Triangular: C += U B, where U is upper triangular.
func.func @kernel(%U: memref<230x230xf32>, %B: memref<230x310xf32>, %C: memref<230x310xf32>) {
  affine.for %i = 0 to 230 {
    affine.for %j = 0 to 310 {
      affine.for %k = affine_map<(i) -> (i)>(%i) to 230 {
        %0 = affine.load %C[%i, %j] : memref<230x310xf32>
        %1 = affine.load %U[%i, %k] : memref<230x230xf32>
        %2 = affine.load %B[%k, %j] : memref<230x310xf32>
        %3 = arith.mulf %1, %2 : f32
        %4 = arith.addf %0, %3 : f32
        affine.store %4, %C[%i, %j] : memref<230x310xf32>
      }
    }
  }
  return
}
