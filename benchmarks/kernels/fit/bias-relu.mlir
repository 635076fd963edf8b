// Elementwise: adds a bias for each of five channels and clamps at zero, in a parallel loop of run-time sizes.
// shapes: 211x263x5 5 211x263x5
func.func @kernel(%X: memref<?x?x?xf32>, %bias: memref<?xf32>, %Y: memref<?x?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %k0 = arith.constant 0.0 : f32
  %k2 = arith.constant 2.0 : f32
  %H = memref.dim %X, %c0 : memref<?x?x?xf32>
  %W = memref.dim %X, %c1 : memref<?x?x?xf32>
  %C = memref.dim %X, %c2 : memref<?x?x?xf32>
  scf.parallel (%y, %x, %c) = (%c0, %c0, %c0) to (%H, %W, %C) step (%c1, %c1, %c1) {
    %0 = memref.load %X[%y, %x, %c] : memref<?x?x?xf32>
    %1 = memref.load %bias[%c] : memref<?xf32>
    %2 = arith.addf %0, %1 : f32
    %3 = arith.subf %2, %k2 : f32
    %4 = arith.maximumf %3, %k0 : f32
    memref.store %4, %Y[%y, %x, %c] : memref<?x?x?xf32>
    scf.reduce
  }
  return
}
