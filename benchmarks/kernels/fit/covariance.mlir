// Contraction: centres the columns of X, then forms the upper triangle of their covariance. Sizes are i32 arguments.
// scalars: 283 191 283.0
func.func @kernel(%n: i32, %m: i32, %count: f64, %X: memref<300x200xf64>, %mean: memref<200xf64>, %C: memref<200x200xf64>) {
  %k0 = arith.constant 0.0 : f64
  %N = arith.index_cast %n : i32 to index
  %M = arith.index_cast %m : i32 to index
  affine.for %j = 0 to %M {
    affine.store %k0, %mean[%j] : memref<200xf64>
    affine.for %i = 0 to %N {
      %0 = affine.load %X[%i, %j] : memref<300x200xf64>
      %1 = affine.load %mean[%j] : memref<200xf64>
      %2 = arith.addf %1, %0 : f64
      affine.store %2, %mean[%j] : memref<200xf64>
    }
    %3 = affine.load %mean[%j] : memref<200xf64>
    %4 = arith.divf %3, %count : f64
    affine.store %4, %mean[%j] : memref<200xf64>
  }
  affine.for %i = 0 to %N {
    affine.for %j = 0 to %M {
      %5 = affine.load %mean[%j] : memref<200xf64>
      %6 = affine.load %X[%i, %j] : memref<300x200xf64>
      %7 = arith.subf %6, %5 : f64
      affine.store %7, %X[%i, %j] : memref<300x200xf64>
    }
  }
  affine.for %a = 0 to %M {
    affine.for %b = affine_map<(a) -> (a)>(%a) to %M {
      affine.store %k0, %C[%a, %b] : memref<200x200xf64>
      affine.for %i = 0 to %N {
        %8 = affine.load %X[%i, %a] : memref<300x200xf64>
        %9 = affine.load %X[%i, %b] : memref<300x200xf64>
        %10 = arith.mulf %8, %9 : f64
        %11 = affine.load %C[%a, %b] : memref<200x200xf64>
        %12 = arith.addf %11, %10 : f64
        affine.store %12, %C[%a, %b] : memref<200x200xf64>
      }
      %13 = affine.load %C[%a, %b] : memref<200x200xf64>
      %14 = arith.divf %13, %count : f64
      affine.store %14, %C[%a, %b] : memref<200x200xf64>
    }
  }
  return
}
