// Contraction: bytes with a zero point are multiplied into 32-bit sums.
// scalars: 3
func.func @kernel(%zero: i32, %A: memref<197x171xi8>, %B: memref<171x210xi8>, %C: memref<197x210xi32>) {
  affine.for %i = 0 to 197 {
    affine.for %j = 0 to 210 {
      affine.for %k = 0 to 171 {
        %a = affine.load %A[%i, %k] : memref<197x171xi8>
        %b = affine.load %B[%k, %j] : memref<171x210xi8>
        %c = affine.load %C[%i, %j] : memref<197x210xi32>
        %0 = arith.extsi %a : i8 to i32
        %1 = arith.subi %0, %zero : i32
        %2 = arith.extsi %b : i8 to i32
        %3 = arith.muli %1, %2 : i32
        %4 = arith.addi %c, %3 : i32
        affine.store %4, %C[%i, %j] : memref<197x210xi32>
      }
    }
  }
  return
}
