// Library functions: a sigmoid of each element.
func.func @kernel(%X: memref<300x400xf32>, %Y: memref<300x400xf32>) {
  %k1_f32 = arith.constant 1.0 : f32
  affine.for %i = 0 to 300 {
    affine.for %j = 0 to 400 {
      %0 = affine.load %X[%i, %j] : memref<300x400xf32>
      %1 = arith.negf %0 : f32
      %2 = math.exp %1 : f32
      %3 = arith.addf %k1_f32, %2 : f32
      %4 = arith.divf %k1_f32, %3 : f32
      affine.store %4, %Y[%i, %j] : memref<300x400xf32>
    }
  }
  return
}
