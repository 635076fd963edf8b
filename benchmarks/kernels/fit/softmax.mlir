// Normalisation: a softmax along each row, with run-time sizes.
// shapes: 419x333 419x333
func.func @kernel(%X: memref<?x?xf32>, %Y: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k0 = arith.constant 0.0 : f32
  %M = memref.dim %X, %c0 : memref<?x?xf32>
  %N = memref.dim %X, %c1 : memref<?x?xf32>
  scf.for %i = %c0 to %M step %c1 {
    %top = memref.load %X[%i, %c0] : memref<?x?xf32>
    %top_1 = scf.for %j = %c1 to %N step %c1 iter_args(%top_j = %top) -> (f32) {
      %0 = memref.load %X[%i, %j] : memref<?x?xf32>
      %1 = arith.maximumf %top_j, %0 : f32
      scf.yield %1 : f32
    }
    %sum = scf.for %j = %c0 to %N step %c1 iter_args(%sum_j = %k0) -> (f32) {
      %2 = memref.load %X[%i, %j] : memref<?x?xf32>
      %3 = arith.subf %2, %top_1 : f32
      %weight = math.exp %3 : f32
      memref.store %weight, %Y[%i, %j] : memref<?x?xf32>
      %4 = arith.addf %sum_j, %weight : f32
      scf.yield %4 : f32
    }
    scf.for %j = %c0 to %N step %c1 {
      %5 = memref.load %Y[%i, %j] : memref<?x?xf32>
      %6 = arith.divf %5, %sum : f32
      memref.store %6, %Y[%i, %j] : memref<?x?xf32>
    }
  }
  return
}
