// Types: a product of matrices whose elements are complex numbers.
func.func @kernel(%a: memref<100x240xf32>, %o: memref<100x120x2xf32>) {
  %A = memref.alloc() : memref<100x120xcomplex<f32>>
  affine.for %i = 0 to 100 {
    affine.for %j = 0 to 120 {
      %re = affine.load %a[%i, 2 * %j] : memref<100x240xf32>
      %im = affine.load %a[%i, 2 * %j + 1] : memref<100x240xf32>
      %z = complex.create %re, %im : complex<f32>
      affine.store %z, %A[%i, %j] : memref<100x120xcomplex<f32>>
    }
  }
  %zero = complex.constant [0.0 : f32, 0.0 : f32] : complex<f32>
  affine.for %i = 0 to 100 {
    affine.for %j = 0 to 120 {
      %sum = affine.for %k = 0 to 100 iter_args(%s = %zero) -> complex<f32> {
        %x = affine.load %A[%i, %k] : memref<100x120xcomplex<f32>>
        %y = affine.load %A[%k, %j] : memref<100x120xcomplex<f32>>
        %p = complex.mul %x, %y : complex<f32>
        %t = complex.add %s, %p : complex<f32>
        affine.yield %t : complex<f32>
      }
      %first = affine.load %A[%i, %j] : memref<100x120xcomplex<f32>>
      %q = complex.div %sum, %first : complex<f32>
      %re = complex.re %q : complex<f32>
      %im = complex.im %q : complex<f32>
      affine.store %re, %o[%i, %j, 0] : memref<100x120x2xf32>
      affine.store %im, %o[%i, %j, 1] : memref<100x120x2xf32>
    }
  }
  memref.dealloc %A : memref<100x120xcomplex<f32>>
  return
}
