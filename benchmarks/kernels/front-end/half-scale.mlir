// Types: f16 elements, scaled in f32 column by column.
func.func @kernel(%X: memref<400x512xf16>, %S: memref<512xf32>, %Y: memref<400x512xf16>) {
  affine.for %j = 0 to 512 {
    affine.for %i = 0 to 400 {
      %0 = affine.load %X[%i, %j] : memref<400x512xf16>
      %1 = arith.extf %0 : f16 to f32
      %2 = affine.load %S[%j] : memref<512xf32>
      %3 = arith.mulf %1, %2 : f32
      %4 = arith.truncf %3 : f32 to f16
      affine.store %4, %Y[%i, %j] : memref<400x512xf16>
    }
  }
  return
}
