// Types: a product with bf16 weights, under a mask that is an array of i1.
func.func @kernel(%x: memref<128x200xf32>, %w: memref<200x256xf32>, %y: memref<128x256xf32>) {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %W = memref.alloc() : memref<200x256xbf16>
  %M = memref.alloc() : memref<128x256xi1>
  affine.for %k = 0 to 200 {
    affine.for %j = 0 to 256 {
      %v = affine.load %w[%k, %j] : memref<200x256xf32>
      %short = arith.truncf %v : f32 to bf16
      affine.store %short, %W[%k, %j] : memref<200x256xbf16>
    }
  }
  affine.for %i = 0 to 128 {
    affine.for %j = 0 to 256 {
      %v = affine.load %y[%i, %j] : memref<128x256xf32>
      %keep = arith.cmpf ogt, %v, %one : f32
      affine.store %keep, %M[%i, %j] : memref<128x256xi1>
    }
  }
  affine.for %i = 0 to 128 {
    affine.for %j = 0 to 256 {
      %sum = affine.for %k = 0 to 200 iter_args(%s = %zero) -> f32 {
        %p = affine.load %x[%i, %k] : memref<128x200xf32>
        %short = affine.load %W[%k, %j] : memref<200x256xbf16>
        %q = arith.extf %short : bf16 to f32
        %product = arith.mulf %p, %q : f32
        %t = arith.addf %s, %product : f32
        affine.yield %t : f32
      }
      %keep = affine.load %M[%i, %j] : memref<128x256xi1>
      %kept = arith.select %keep, %sum, %zero : f32
      affine.store %kept, %y[%i, %j] : memref<128x256xf32>
    }
  }
  memref.dealloc %W : memref<200x256xbf16>
  memref.dealloc %M : memref<128x256xi1>
  return
}
