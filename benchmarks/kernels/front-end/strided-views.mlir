// Bufferization: a product on rows that are taken as views, with run-time strides and a carried result.
// shapes: 190x210 210x230 190x230
!matrix = memref<?x?xf32, strided<[?, ?], offset: ?>>
func.func @kernel(%A: memref<?x?xf32, strided<[?, ?], offset: ?>>, %B: memref<?x?xf32, strided<[?, ?], offset: ?>>, %C: memref<?x?xf32, strided<[?, ?], offset: ?>>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.dim %A, %c0 : !matrix
  %p = memref.dim %A, %c1 : !matrix
  %n = memref.dim %B, %c1 : !matrix
  %done = scf.for %i = %c0 to %m step %c1 iter_args(%C1 = %C) -> !matrix {
    %row = memref.subview %C1[%i, 0] [1, %n] [1, 1] : !matrix to memref<?xf32, strided<[?], offset: ?>>
    scf.for %j = %c0 to %n step %c1 {
      scf.for %k = %c0 to %p step %c1 {
        %a = memref.load %A[%i, %k] : !matrix
        %b = memref.load %B[%k, %j] : !matrix
        %c = memref.load %row[%j] : memref<?xf32, strided<[?], offset: ?>>
        %product = arith.mulf %a, %b : f32
        %sum = arith.addf %c, %product : f32
        memref.store %sum, %row[%j] : memref<?xf32, strided<[?], offset: ?>>
      }
    }
    scf.yield %C1 : !matrix
  }
  return
}
