// Convolution: a signal against itself at each lag, with run-time sizes.
// shapes: 9000 300
func.func @kernel(%x: memref<?xf32>, %r: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %N = memref.dim %x, %c0 : memref<?xf32>
  %L = memref.dim %r, %c0 : memref<?xf32>
  affine.for %l = 0 to %L {
    affine.for %t = 0 to affine_map<()[N, L] -> (N - L)>()[%N, %L] {
      %0 = affine.load %r[%l] : memref<?xf32>
      %1 = affine.load %x[%t] : memref<?xf32>
      %2 = affine.load %x[%t + %l] : memref<?xf32>
      %3 = arith.mulf %1, %2 : f32
      %4 = arith.addf %0, %3 : f32
      affine.store %4, %r[%l] : memref<?xf32>
    }
  }
  return
}
