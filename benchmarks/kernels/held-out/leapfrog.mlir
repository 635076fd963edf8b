// Stencil: a membrane stepped in time, with two grids that take turns.
func.func @kernel(%U: memref<280x360xf32>, %V: memref<280x360xf32>) {
  %k1_6 = arith.constant 1.6 : f32
  %k0_1 = arith.constant 0.1 : f32
  affine.for %t = 0 to 10 {
    affine.for %i = 1 to 279 {
      affine.for %j = 1 to 359 {
        %0 = affine.load %U[%i, %j] : memref<280x360xf32>
        %1 = arith.mulf %0, %k1_6 : f32
        %2 = affine.load %V[%i, %j] : memref<280x360xf32>
        %3 = arith.subf %1, %2 : f32
        %4 = affine.load %U[%i - 1, %j] : memref<280x360xf32>
        %5 = affine.load %U[%i + 1, %j] : memref<280x360xf32>
        %6 = arith.addf %4, %5 : f32
        %7 = affine.load %U[%i, %j - 1] : memref<280x360xf32>
        %8 = arith.addf %6, %7 : f32
        %9 = affine.load %U[%i, %j + 1] : memref<280x360xf32>
        %10 = arith.addf %8, %9 : f32
        %11 = arith.mulf %10, %k0_1 : f32
        %12 = arith.addf %3, %11 : f32
        affine.store %12, %V[%i, %j] : memref<280x360xf32>
      }
    }
    affine.for %i = 1 to 279 {
      affine.for %j = 1 to 359 {
        %13 = affine.load %V[%i, %j] : memref<280x360xf32>
        %14 = arith.mulf %13, %k1_6 : f32
        %15 = affine.load %U[%i, %j] : memref<280x360xf32>
        %16 = arith.subf %14, %15 : f32
        %17 = affine.load %V[%i - 1, %j] : memref<280x360xf32>
        %18 = affine.load %V[%i + 1, %j] : memref<280x360xf32>
        %19 = arith.addf %17, %18 : f32
        %20 = affine.load %V[%i, %j - 1] : memref<280x360xf32>
        %21 = arith.addf %19, %20 : f32
        %22 = affine.load %V[%i, %j + 1] : memref<280x360xf32>
        %23 = arith.addf %21, %22 : f32
        %24 = arith.mulf %23, %k0_1 : f32
        %25 = arith.addf %16, %24 : f32
        affine.store %25, %U[%i, %j] : memref<280x360xf32>
      }
    }
  }
  return
}
