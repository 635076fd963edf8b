// Stencil: an in-place recurrence along the contiguous axis. The two outer axes are independent.
func.func @kernel(%U: memref<45x59x131xf64>, %decay: memref<45x59x131xf64>) {
  %k0_5 = arith.constant 0.5 : f64
  affine.for %z = 0 to 45 {
    affine.for %y = 0 to 59 {
      affine.for %x = 1 to 131 {
        %0 = affine.load %U[%z, %y, %x - 1] : memref<45x59x131xf64>
        %1 = affine.load %decay[%z, %y, %x] : memref<45x59x131xf64>
        %2 = arith.mulf %0, %1 : f64
        %3 = arith.mulf %2, %k0_5 : f64
        %4 = affine.load %U[%z, %y, %x] : memref<45x59x131xf64>
        %5 = arith.addf %4, %3 : f64
        affine.store %5, %U[%z, %y, %x] : memref<45x59x131xf64>
      }
    }
  }
  return
}
