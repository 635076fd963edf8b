// Permutation: B[k,j,i] = A[i,j,k] on integers, with run-time sizes.
// shapes: 101x37x128 128x37x101
func.func @kernel(%A: memref<?x?x?xi64>, %B: memref<?x?x?xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %I = memref.dim %A, %c0 : memref<?x?x?xi64>
  %J = memref.dim %A, %c1 : memref<?x?x?xi64>
  %K = memref.dim %A, %c2 : memref<?x?x?xi64>
  scf.for %i = %c0 to %I step %c1 {
    scf.for %j = %c0 to %J step %c1 {
      scf.for %k = %c0 to %K step %c1 {
        %0 = memref.load %A[%i, %j, %k] : memref<?x?x?xi64>
        memref.store %0, %B[%k, %j, %i] : memref<?x?x?xi64>
      }
    }
  }
  return
}
