// Elementwise: positions move by their velocities. The inner loop is short, and its length known only at run time.
// shapes: 50021x3 50021x3
// scalars: 0.125
func.func @kernel(%dt: f64, %velocity: memref<?x?xf64>, %position: memref<?x?xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %N = memref.dim %position, %c0 : memref<?x?xf64>
  %D = memref.dim %position, %c1 : memref<?x?xf64>
  scf.for %i = %c0 to %N step %c1 {
    scf.for %d = %c0 to %D step %c1 {
      %0 = memref.load %velocity[%i, %d] : memref<?x?xf64>
      %1 = arith.mulf %0, %dt : f64
      %2 = memref.load %position[%i, %d] : memref<?x?xf64>
      %3 = arith.addf %2, %1 : f64
      memref.store %3, %position[%i, %d] : memref<?x?xf64>
    }
  }
  return
}
