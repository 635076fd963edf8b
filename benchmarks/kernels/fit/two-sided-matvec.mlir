// Contraction: one pass over M gives both M p and its transpose times r.
func.func @kernel(%M: memref<810x950xf64>, %p: memref<950xf64>, %r: memref<810xf64>, %right: memref<810xf64>, %left: memref<950xf64>) {
  affine.for %i = 0 to 810 {
    affine.for %j = 0 to 950 {
      %m = affine.load %M[%i, %j] : memref<810x950xf64>
      %0 = affine.load %r[%i] : memref<810xf64>
      %1 = affine.load %left[%j] : memref<950xf64>
      %2 = arith.mulf %0, %m : f64
      %3 = arith.addf %1, %2 : f64
      affine.store %3, %left[%j] : memref<950xf64>
      %4 = affine.load %p[%j] : memref<950xf64>
      %5 = affine.load %right[%i] : memref<810xf64>
      %6 = arith.mulf %m, %4 : f64
      %7 = arith.addf %5, %6 : f64
      affine.store %7, %right[%i] : memref<810xf64>
    }
  }
  return
}
