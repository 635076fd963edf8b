// Triangular: each row takes a multiple of a pivot row of the same array.
func.func @kernel(%A: memref<260x260xf32>) {
  affine.for %k = 0 to 260 {
    affine.for %i = affine_map<(k) -> (k + 1)>(%k) to 260 {
      affine.for %j = 0 to 260 {
        %0 = affine.load %A[%i, %j] : memref<260x260xf32>
        %1 = affine.load %A[%i, %k] : memref<260x260xf32>
        %2 = affine.load %A[%k, %j] : memref<260x260xf32>
        %3 = arith.addf %1, %2 : f32
        %4 = arith.minimumf %0, %3 : f32
        affine.store %4, %A[%i, %j] : memref<260x260xf32>
      }
    }
  }
  return
}
