// Contraction: 16-bit integers are multiplied into 32-bit sums, with rows a power of two long.
func.func @kernel(%A: memref<96x512xi16>, %B: memref<512x256xi16>, %C: memref<96x256xi32>) {
  affine.for %i = 0 to 96 {
    affine.for %j = 0 to 256 {
      affine.for %k = 0 to 512 {
        %0 = affine.load %C[%i, %j] : memref<96x256xi32>
        %1 = affine.load %A[%i, %k] : memref<96x512xi16>
        %2 = arith.extsi %1 : i16 to i32
        %3 = affine.load %B[%k, %j] : memref<512x256xi16>
        %4 = arith.extsi %3 : i16 to i32
        %5 = arith.muli %2, %4 : i32
        %6 = arith.addi %0, %5 : i32
        affine.store %6, %C[%i, %j] : memref<96x256xi32>
      }
    }
  }
  return
}
