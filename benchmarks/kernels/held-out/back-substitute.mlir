// Triangular: each row of X loses multiples of the rows above it, with run-time sizes.
// shapes: 260x260 260x410
func.func @kernel(%L: memref<?x?xf32>, %X: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k0_001 = arith.constant 0.001 : f32
  %N = memref.dim %L, %c0 : memref<?x?xf32>
  %M = memref.dim %X, %c1 : memref<?x?xf32>
  affine.for %i = 0 to %N {
    affine.for %k = 0 to affine_map<(i) -> (i)>(%i) {
      affine.for %j = 0 to %M {
        %0 = affine.load %X[%i, %j] : memref<?x?xf32>
        %1 = affine.load %L[%i, %k] : memref<?x?xf32>
        %2 = arith.mulf %1, %k0_001 : f32
        %3 = affine.load %X[%k, %j] : memref<?x?xf32>
        %4 = arith.mulf %2, %3 : f32
        %5 = arith.subf %0, %4 : f32
        affine.store %5, %X[%i, %j] : memref<?x?xf32>
      }
    }
  }
  return
}
