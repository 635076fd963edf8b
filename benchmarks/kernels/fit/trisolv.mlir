// Triangular: forward substitution for many right-hand sides. The shift on the diagonal keeps the solution small.
// shapes: 271x271 271x139
// scalars: 271.0
func.func @kernel(%shift: f32, %L: memref<?x?xf32>, %X: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %N = memref.dim %X, %c0 : memref<?x?xf32>
  %R = memref.dim %X, %c1 : memref<?x?xf32>
  scf.for %c = %c0 to %R step %c1 {
    scf.for %i = %c0 to %N step %c1 {
      %rest = memref.load %X[%i, %c] : memref<?x?xf32>
      %rest_1 = scf.for %k = %c0 to %i step %c1 iter_args(%rest_k = %rest) -> (f32) {
        %0 = memref.load %L[%i, %k] : memref<?x?xf32>
        %1 = memref.load %X[%k, %c] : memref<?x?xf32>
        %2 = arith.mulf %0, %1 : f32
        %3 = arith.subf %rest_k, %2 : f32
        scf.yield %3 : f32
      }
      %4 = memref.load %L[%i, %i] : memref<?x?xf32>
      %5 = arith.addf %4, %shift : f32
      %6 = arith.divf %rest_1, %5 : f32
      memref.store %6, %X[%i, %c] : memref<?x?xf32>
    }
  }
  return
}
