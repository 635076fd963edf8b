// Sums: a product of bytes with both operands along the sum.
func.func @kernel(%A: memref<128x512xi8>, %B: memref<128x512xi8>, %O: memref<128x128xi32>) {
  affine.for %i = 0 to 128 {
    affine.for %j = 0 to 128 {
      affine.for %k = 0 to 512 {
        %0 = affine.load %O[%i, %j] : memref<128x128xi32>
        %1 = affine.load %A[%i, %k] : memref<128x512xi8>
        %2 = arith.extsi %1 : i8 to i32
        %3 = affine.load %B[%j, %k] : memref<128x512xi8>
        %4 = arith.extsi %3 : i8 to i32
        %5 = arith.muli %2, %4 : i32
        %6 = arith.addi %0, %5 : i32
        affine.store %6, %O[%i, %j] : memref<128x128xi32>
      }
    }
  }
  return
}
