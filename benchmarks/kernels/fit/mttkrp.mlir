// Contraction: a three-way tensor with two factor matrices, M[i,r] += T[i,j,k] B[j,r] C[k,r].
func.func @kernel(%T: memref<61x47x53xf64>, %B: memref<47x36xf64>, %C: memref<53x36xf64>, %M: memref<61x36xf64>) {
  affine.for %i = 0 to 61 {
    affine.for %r = 0 to 36 {
      affine.for %j = 0 to 47 {
        affine.for %k = 0 to 53 {
          %0 = affine.load %T[%i, %j, %k] : memref<61x47x53xf64>
          %1 = affine.load %B[%j, %r] : memref<47x36xf64>
          %2 = arith.mulf %0, %1 : f64
          %3 = affine.load %C[%k, %r] : memref<53x36xf64>
          %4 = arith.mulf %2, %3 : f64
          %5 = affine.load %M[%i, %r] : memref<61x36xf64>
          %6 = arith.addf %5, %4 : f64
          affine.store %6, %M[%i, %r] : memref<61x36xf64>
        }
      }
    }
  }
  return
}
