// Branches: a division of integers that a test protects.
func.func @kernel(%A: memref<200000xi32>, %B: memref<200000xi32>, %O: memref<200000xi32>) {
  %k500_i32 = arith.constant 500 : i32
  affine.for %i = 0 to 200000 {
    %0 = affine.load %B[%i] : memref<200000xi32>
    %1 = arith.cmpi sgt, %0, %k500_i32 : i32
    scf.if %1 {
      %2 = affine.load %A[%i] : memref<200000xi32>
      %3 = affine.load %B[%i] : memref<200000xi32>
      %4 = arith.divsi %2, %3 : i32
      affine.store %4, %O[%i] : memref<200000xi32>
    }
  }
  return
}
