// Flat arrays: a rank-one update with a leading dimension, stored by columns.
// shapes: 260000 500 500
// scalars: 500 500 520
func.func @kernel(%m: i32, %n: i32, %ld: i32, %A: memref<?xf64>, %x: memref<?xf64>, %y: memref<?xf64>) {
  %k0_i32 = arith.constant 0 : i32
  %k1_i32 = arith.constant 1 : i32
  scf.for %i = %k0_i32 to %m step %k1_i32 : i32 {
    scf.for %j = %k0_i32 to %n step %k1_i32 : i32 {
      %0 = arith.muli %j, %ld : i32
      %1 = arith.addi %i, %0 : i32
      %2 = arith.index_cast %1 : i32 to index
      %3 = memref.load %A[%2] : memref<?xf64>
      %4 = arith.index_cast %i : i32 to index
      %5 = memref.load %x[%4] : memref<?xf64>
      %6 = arith.index_cast %j : i32 to index
      %7 = memref.load %y[%6] : memref<?xf64>
      %8 = arith.mulf %5, %7 : f64
      %9 = arith.addf %3, %8 : f64
      %10 = arith.muli %j, %ld : i32
      %11 = arith.addi %i, %10 : i32
      %12 = arith.index_cast %11 : i32 to index
      memref.store %9, %A[%12] : memref<?xf64>
    }
  }
  return
}
