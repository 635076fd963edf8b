// Contraction: each key is scored against the query, and its value added with that weight, in one loop.
func.func @kernel(%keys: memref<2040x200xf32>, %values: memref<2040x136xf32>, %query: memref<200xf32>, %scores: memref<2040xf32>, %out: memref<136xf32>) {
  affine.for %t = 0 to 2040 {
    affine.for %d = 0 to 200 {
      %key = affine.load %keys[%t, %d] : memref<2040x200xf32>
      %wanted = affine.load %query[%d] : memref<200xf32>
      %score = affine.load %scores[%t] : memref<2040xf32>
      %0 = arith.mulf %key, %wanted : f32
      %1 = arith.addf %score, %0 : f32
      affine.store %1, %scores[%t] : memref<2040xf32>
    }
    affine.for %e = 0 to 136 {
      %weight = affine.load %scores[%t] : memref<2040xf32>
      %value = affine.load %values[%t, %e] : memref<2040x136xf32>
      %sum = affine.load %out[%e] : memref<136xf32>
      %2 = arith.mulf %weight, %value : f32
      %3 = arith.addf %sum, %2 : f32
      affine.store %3, %out[%e] : memref<136xf32>
    }
  }
  return
}
