// Sums: a sum of integers, walked column by column.
func.func @kernel(%X: memref<500x600xi32>, %N: memref<1xi32>) {
  %k0_i32 = arith.constant 0 : i32
  %n = memref.alloca() : memref<i32>
  affine.store %k0_i32, %n[] : memref<i32>
  affine.for %j = 0 to 600 {
    affine.for %i = 0 to 500 {
      %0 = affine.load %n[] : memref<i32>
      %1 = affine.load %X[%i, %j] : memref<500x600xi32>
      %2 = arith.addi %0, %1 : i32
      affine.store %2, %n[] : memref<i32>
    }
  }
  %3 = affine.load %n[] : memref<i32>
  affine.store %3, %N[0] : memref<1xi32>
  return
}
