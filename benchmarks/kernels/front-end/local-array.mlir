// Variables: gravity in three dimensions, with the distance and the sum in local arrays.
func.func @kernel(%P: memref<1000x3xf32>, %M: memref<1000xf32>, %F: memref<1000x3xf32>) {
  %k0_f32 = arith.constant 0.0 : f32
  %k0_01_f32 = arith.constant 0.01 : f32
  %a = memref.alloca() : memref<3xf32>
  %d = memref.alloca() : memref<3xf32>
  %r = memref.alloca() : memref<f32>
  %w = memref.alloca() : memref<f32>
  affine.for %i = 0 to 1000 {
    affine.for %c = 0 to 3 {
      affine.store %k0_f32, %a[%c] : memref<3xf32>
    }
    affine.for %j = 0 to 1000 {
      affine.store %k0_01_f32, %r[] : memref<f32>
      affine.for %c = 0 to 3 {
        %0 = affine.load %P[%j, %c] : memref<1000x3xf32>
        %1 = affine.load %P[%i, %c] : memref<1000x3xf32>
        %2 = arith.subf %0, %1 : f32
        affine.store %2, %d[%c] : memref<3xf32>
        %3 = affine.load %r[] : memref<f32>
        %4 = affine.load %d[%c] : memref<3xf32>
        %5 = affine.load %d[%c] : memref<3xf32>
        %6 = arith.mulf %4, %5 : f32
        %7 = arith.addf %3, %6 : f32
        affine.store %7, %r[] : memref<f32>
      }
      %8 = affine.load %M[%j] : memref<1000xf32>
      %9 = affine.load %r[] : memref<f32>
      %10 = math.rsqrt %9 : f32
      %11 = arith.mulf %8, %10 : f32
      %12 = affine.load %r[] : memref<f32>
      %13 = arith.divf %11, %12 : f32
      affine.store %13, %w[] : memref<f32>
      affine.for %c = 0 to 3 {
        %14 = affine.load %a[%c] : memref<3xf32>
        %15 = affine.load %w[] : memref<f32>
        %16 = affine.load %d[%c] : memref<3xf32>
        %17 = arith.mulf %15, %16 : f32
        %18 = arith.addf %14, %17 : f32
        affine.store %18, %a[%c] : memref<3xf32>
      }
    }
    affine.for %c = 0 to 3 {
      %19 = affine.load %a[%c] : memref<3xf32>
      affine.store %19, %F[%i, %c] : memref<1000x3xf32>
    }
  }
  return
}
