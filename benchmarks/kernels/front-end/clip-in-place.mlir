// Branches: only the elements above a limit are written.
func.func @kernel(%X: memref<500x600xf32>) {
  %k1_2_f32 = arith.constant 1.2 : f32
  affine.for %i = 0 to 500 {
    affine.for %j = 0 to 600 {
      %0 = affine.load %X[%i, %j] : memref<500x600xf32>
      %1 = arith.cmpf ogt, %0, %k1_2_f32 : f32
      scf.if %1 {
        affine.store %k1_2_f32, %X[%i, %j] : memref<500x600xf32>
      }
    }
  }
  return
}
