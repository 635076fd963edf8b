// Branches: each arm of a chain stores to the same element.
func.func @kernel(%X: memref<500x600xf32>, %Y: memref<500x600xf32>) {
  %k0_75_f32 = arith.constant 0.75 : f32
  %k0_f32 = arith.constant 0.0 : f32
  %k1_25_f32 = arith.constant 1.25 : f32
  %k0_5_f32 = arith.constant 0.5 : f32
  %k1_f32 = arith.constant 1.0 : f32
  affine.for %i = 0 to 500 {
    affine.for %j = 0 to 600 {
      %0 = affine.load %X[%i, %j] : memref<500x600xf32>
      %1 = arith.cmpf olt, %0, %k0_75_f32 : f32
      scf.if %1 {
        affine.store %k0_f32, %Y[%i, %j] : memref<500x600xf32>
      } else {
        %2 = affine.load %X[%i, %j] : memref<500x600xf32>
        %3 = arith.cmpf olt, %2, %k1_25_f32 : f32
        scf.if %3 {
          %4 = affine.load %X[%i, %j] : memref<500x600xf32>
          %5 = arith.addf %4, %k0_5_f32 : f32
          affine.store %5, %Y[%i, %j] : memref<500x600xf32>
        } else {
          affine.store %k1_f32, %Y[%i, %j] : memref<500x600xf32>
        }
      }
    }
  }
  return
}
