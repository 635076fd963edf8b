// Variables: a block of sums in a local array.
func.func @kernel(%A: memref<128x256xf32>, %B: memref<256x16xf32>, %O: memref<128x16xf32>) {
  %k0_f32 = arith.constant 0.0 : f32
  %a = memref.alloca() : memref<16xf32>
  affine.for %i = 0 to 128 {
    affine.for %c = 0 to 16 {
      affine.store %k0_f32, %a[%c] : memref<16xf32>
    }
    affine.for %k = 0 to 256 {
      affine.for %c = 0 to 16 {
        %0 = affine.load %a[%c] : memref<16xf32>
        %1 = affine.load %A[%i, %k] : memref<128x256xf32>
        %2 = affine.load %B[%k, %c] : memref<256x16xf32>
        %3 = arith.mulf %1, %2 : f32
        %4 = arith.addf %0, %3 : f32
        affine.store %4, %a[%c] : memref<16xf32>
      }
    }
    affine.for %c = 0 to 16 {
      %5 = affine.load %a[%c] : memref<16xf32>
      affine.store %5, %O[%i, %c] : memref<128x16xf32>
    }
  }
  return
}
