// Stencil: one seven-point diffusion step on a grid of odd sizes.
func.func @kernel(%U: memref<67x71x75xf64>, %V: memref<67x71x75xf64>) {
  %k0_125 = arith.constant 0.125 : f64
  %k0_25 = arith.constant 0.25 : f64
  affine.for %z = 1 to 66 {
    affine.for %y = 1 to 70 {
      affine.for %x = 1 to 74 {
        %0 = affine.load %U[%z, %y, %x] : memref<67x71x75xf64>
        %1 = arith.mulf %0, %k0_25 : f64
        %2 = affine.load %U[%z - 1, %y, %x] : memref<67x71x75xf64>
        %3 = affine.load %U[%z + 1, %y, %x] : memref<67x71x75xf64>
        %4 = arith.addf %2, %3 : f64
        %5 = affine.load %U[%z, %y - 1, %x] : memref<67x71x75xf64>
        %6 = arith.addf %4, %5 : f64
        %7 = affine.load %U[%z, %y + 1, %x] : memref<67x71x75xf64>
        %8 = arith.addf %6, %7 : f64
        %9 = affine.load %U[%z, %y, %x - 1] : memref<67x71x75xf64>
        %10 = arith.addf %8, %9 : f64
        %11 = affine.load %U[%z, %y, %x + 1] : memref<67x71x75xf64>
        %12 = arith.addf %10, %11 : f64
        %13 = arith.mulf %12, %k0_125 : f64
        %14 = arith.addf %1, %13 : f64
        affine.store %14, %V[%z, %y, %x] : memref<67x71x75xf64>
      }
    }
  }
  return
}
