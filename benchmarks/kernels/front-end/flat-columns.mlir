// Flat arrays: running sums down the columns, walked column by column.
// shapes: 420000
// scalars: 600 700
func.func @kernel(%h: i32, %w: i32, %A: memref<?xf32>) {
  %k0_i32 = arith.constant 0 : i32
  %k1_i32 = arith.constant 1 : i32
  scf.for %j = %k0_i32 to %w step %k1_i32 : i32 {
    scf.for %i = %k1_i32 to %h step %k1_i32 : i32 {
      %0 = arith.muli %i, %w overflow<nsw> : i32
      %1 = arith.addi %0, %j overflow<nsw> : i32
      %2 = arith.index_cast %1 : i32 to index
      %3 = memref.load %A[%2] : memref<?xf32>
      %4 = arith.subi %i, %k1_i32 overflow<nsw> : i32
      %5 = arith.muli %4, %w overflow<nsw> : i32
      %6 = arith.addi %5, %j overflow<nsw> : i32
      %7 = arith.index_cast %6 : i32 to index
      %8 = memref.load %A[%7] : memref<?xf32>
      %9 = arith.addf %3, %8 : f32
      %10 = arith.muli %i, %w overflow<nsw> : i32
      %11 = arith.addi %10, %j overflow<nsw> : i32
      %12 = arith.index_cast %11 : i32 to index
      memref.store %9, %A[%12] : memref<?xf32>
    }
  }
  return
}
