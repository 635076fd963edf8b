// Sums: the greatest element of each row, and its position.
func.func @kernel(%X: memref<200x2000xf32>, %M: memref<200xf32>, %P: memref<200xi32>) {
  %k0_i32 = arith.constant 0 : i32
  %best = memref.alloca() : memref<f32>
  %at = memref.alloca() : memref<i32>
  affine.for %i = 0 to 200 {
    %0 = affine.load %X[%i, 0] : memref<200x2000xf32>
    affine.store %0, %best[] : memref<f32>
    affine.store %k0_i32, %at[] : memref<i32>
    affine.for %j = 0 to 2000 {
      %1 = affine.load %X[%i, %j] : memref<200x2000xf32>
      %2 = affine.load %best[] : memref<f32>
      %3 = arith.cmpf ogt, %1, %2 : f32
      scf.if %3 {
        %4 = affine.load %X[%i, %j] : memref<200x2000xf32>
        affine.store %4, %best[] : memref<f32>
        %5 = arith.index_cast %j : index to i32
        affine.store %5, %at[] : memref<i32>
      }
    }
    %6 = affine.load %best[] : memref<f32>
    affine.store %6, %M[%i] : memref<200xf32>
    %7 = affine.load %at[] : memref<i32>
    affine.store %7, %P[%i] : memref<200xi32>
  }
  return
}
