// Permutation: a transpose whose rows are a power of two long.
func.func @kernel(%A: memref<512x1024xf32>, %B: memref<1024x512xf32>) {
  affine.for %i = 0 to 512 {
    affine.for %j = 0 to 1024 {
      %0 = affine.load %A[%i, %j] : memref<512x1024xf32>
      affine.store %0, %B[%j, %i] : memref<1024x512xf32>
    }
  }
  return
}
