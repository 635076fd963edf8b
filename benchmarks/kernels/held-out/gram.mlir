// Contraction: G = transpose(X) X for a tall X, with the sum carried by the loop.
func.func @kernel(%X: memref<1900x116xf64>, %G: memref<116x116xf64>) {
  %k0 = arith.constant 0.0 : f64
  affine.for %a = 0 to 116 {
    affine.for %b = 0 to 116 {
      %0 = affine.for %n = 0 to 1900 iter_args(%s_n = %k0) -> (f64) {
        %1 = affine.load %X[%n, %a] : memref<1900x116xf64>
        %2 = affine.load %X[%n, %b] : memref<1900x116xf64>
        %3 = arith.mulf %1, %2 : f64
        %4 = arith.addf %s_n, %3 : f64
        affine.yield %4 : f64
      }
      affine.store %0, %G[%a, %b] : memref<116x116xf64>
    }
  }
  return
}
