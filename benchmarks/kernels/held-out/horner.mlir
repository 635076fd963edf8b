// Elementwise: a polynomial of run-time degree at each point.
// shapes: 20000 40 20000
func.func @kernel(%x: memref<?xf64>, %c: memref<?xf64>, %y: memref<?xf64>) {
  %c0 = arith.constant 0 : index
  %k0 = arith.constant 0.0 : f64
  %N = memref.dim %x, %c0 : memref<?xf64>
  %D = memref.dim %c, %c0 : memref<?xf64>
  affine.for %i = 0 to %N {
    affine.store %k0, %y[%i] : memref<?xf64>
    affine.for %k = 0 to %D {
      %0 = affine.load %y[%i] : memref<?xf64>
      %1 = affine.load %x[%i] : memref<?xf64>
      %2 = arith.mulf %0, %1 : f64
      %3 = affine.load %c[%k] : memref<?xf64>
      %4 = arith.addf %2, %3 : f64
      affine.store %4, %y[%i] : memref<?xf64>
    }
  }
  return
}
