// Branches: a min-plus product written with a test.
func.func @kernel(%A: memref<200x200xi32>, %B: memref<200x200xi32>, %D: memref<200x200xi32>) {
  affine.for %i = 0 to 200 {
    affine.for %j = 0 to 200 {
      affine.for %k = 0 to 200 {
        %0 = affine.load %A[%i, %k] : memref<200x200xi32>
        %1 = affine.load %B[%k, %j] : memref<200x200xi32>
        %2 = arith.addi %0, %1 : i32
        %3 = affine.load %D[%i, %j] : memref<200x200xi32>
        %4 = arith.cmpi slt, %2, %3 : i32
        scf.if %4 {
          %5 = affine.load %A[%i, %k] : memref<200x200xi32>
          %6 = affine.load %B[%k, %j] : memref<200x200xi32>
          %7 = arith.addi %5, %6 : i32
          affine.store %7, %D[%i, %j] : memref<200x200xi32>
        }
      }
    }
  }
  return
}
