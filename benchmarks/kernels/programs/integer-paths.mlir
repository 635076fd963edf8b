// Solver: shortest paths between all pairs, in place.
// shapes: 420x420
// scalars: 420
func.func @kernel(%n_i32: i32, %P: memref<?x420xi32>) {
  %n = arith.index_cast %n_i32 : i32 to index
  affine.for %k = 0 to %n {
    affine.for %i = 0 to %n {
      affine.for %j = 0 to %n {
        %1 = affine.load %P[%i, %j] : memref<?x420xi32>
        %2 = affine.load %P[%i, %k] : memref<?x420xi32>
        %3 = affine.load %P[%k, %j] : memref<?x420xi32>
        %4 = arith.addi %2, %3 : i32
        %5 = arith.cmpi slt, %1, %4 : i32
        %6 = affine.load %P[%i, %j] : memref<?x420xi32>
        %7 = affine.load %P[%i, %k] : memref<?x420xi32>
        %8 = affine.load %P[%k, %j] : memref<?x420xi32>
        %9 = arith.addi %7, %8 : i32
        %10 = arith.select %5, %6, %9 : i32
        affine.store %10, %P[%i, %j] : memref<?x420xi32>
      }
    }
  }
  return
}
