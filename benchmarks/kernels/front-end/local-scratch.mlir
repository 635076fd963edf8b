// Variables: each row is transformed in place, through a local array.
func.func @kernel(%A: memref<900x96xf64>, %W: memref<96x96xf64>) {
  %k0_f64 = arith.constant 0.0 : f64
  %t = memref.alloca() : memref<96xf64>
  affine.for %r = 0 to 900 {
    affine.for %p = 0 to 96 {
      affine.store %k0_f64, %t[%p] : memref<96xf64>
    }
    affine.for %p = 0 to 96 {
      affine.for %s = 0 to 96 {
        %0 = affine.load %t[%p] : memref<96xf64>
        %1 = affine.load %A[%r, %s] : memref<900x96xf64>
        %2 = affine.load %W[%s, %p] : memref<96x96xf64>
        %3 = arith.mulf %1, %2 : f64
        %4 = arith.addf %0, %3 : f64
        affine.store %4, %t[%p] : memref<96xf64>
      }
    }
    affine.for %p = 0 to 96 {
      %5 = affine.load %t[%p] : memref<96xf64>
      affine.store %5, %A[%r, %p] : memref<900x96xf64>
    }
  }
  return
}
