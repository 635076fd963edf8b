// Sums: a count of the elements above a limit.
func.func @kernel(%X: memref<300x1000xf32>, %N: memref<1xi32>) {
  %k0_i32 = arith.constant 0 : i32
  %k1_f32 = arith.constant 1.0 : f32
  %k1_i32 = arith.constant 1 : i32
  %n = memref.alloca() : memref<i32>
  affine.store %k0_i32, %n[] : memref<i32>
  affine.for %i = 0 to 300 {
    affine.for %j = 0 to 1000 {
      %0 = affine.load %X[%i, %j] : memref<300x1000xf32>
      %1 = arith.cmpf ogt, %0, %k1_f32 : f32
      scf.if %1 {
        %2 = affine.load %n[] : memref<i32>
        %3 = arith.addi %2, %k1_i32 overflow<nsw> : i32
        affine.store %3, %n[] : memref<i32>
      }
    }
  }
  %4 = affine.load %n[] : memref<i32>
  affine.store %4, %N[0] : memref<1xi32>
  return
}
