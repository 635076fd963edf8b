// Contraction: a product of complex matrices, with the parts in separate arrays.
func.func @kernel(%Ar: memref<130x140xf32>, %Ai: memref<130x140xf32>, %Br: memref<140x150xf32>, %Bi: memref<140x150xf32>, %Cr: memref<130x150xf32>, %Ci: memref<130x150xf32>) {
  affine.for %i = 0 to 130 {
    affine.for %j = 0 to 150 {
      affine.for %k = 0 to 140 {
        %0 = affine.load %Ar[%i, %k] : memref<130x140xf32>
        %1 = affine.load %Ai[%i, %k] : memref<130x140xf32>
        %2 = affine.load %Br[%k, %j] : memref<140x150xf32>
        %3 = affine.load %Bi[%k, %j] : memref<140x150xf32>
        %4 = affine.load %Cr[%i, %j] : memref<130x150xf32>
        %5 = arith.mulf %0, %2 : f32
        %6 = arith.mulf %1, %3 : f32
        %7 = arith.subf %5, %6 : f32
        %8 = arith.addf %4, %7 : f32
        affine.store %8, %Cr[%i, %j] : memref<130x150xf32>
        %9 = affine.load %Ci[%i, %j] : memref<130x150xf32>
        %10 = arith.mulf %0, %3 : f32
        %11 = arith.mulf %1, %2 : f32
        %12 = arith.addf %10, %11 : f32
        %13 = arith.addf %9, %12 : f32
        affine.store %13, %Ci[%i, %j] : memref<130x150xf32>
      }
    }
  }
  return
}
