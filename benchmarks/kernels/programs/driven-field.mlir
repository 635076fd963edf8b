// Steps: a staggered field whose first row is set anew in each step.
// shapes: 1200x1400 1200x1400 1200x1400 16
// scalars: 16 1200 1400
func.func @kernel(%steps_i32: i32, %m_i32: i32, %n_i32: i32, %X: memref<?x1400xf64>, %Y: memref<?x1400xf64>, %H: memref<?x1400xf64>, %S: memref<?xf64>) {
  %steps = arith.index_cast %steps_i32 : i32 to index
  %m = arith.index_cast %m_i32 : i32 to index
  %n = arith.index_cast %n_i32 : i32 to index
  %cst_0 = arith.constant 0.25 : f64
  %cst_1 = arith.constant 0.5 : f64
  affine.for %t = 0 to %steps {
    affine.for %j = 0 to %n {
      %1 = affine.load %S[%t] : memref<?xf64>
      affine.store %1, %Y[0, %j] : memref<?x1400xf64>
    }
    affine.for %i = 1 to %m {
      affine.for %j = 0 to %n {
        %2 = affine.load %Y[%i, %j] : memref<?x1400xf64>
        %3 = affine.load %H[%i, %j] : memref<?x1400xf64>
        %4 = affine.load %H[%i - 1, %j] : memref<?x1400xf64>
        %5 = arith.subf %3, %4 : f64
        %6 = arith.mulf %cst_0, %5 : f64
        %7 = arith.subf %2, %6 : f64
        affine.store %7, %Y[%i, %j] : memref<?x1400xf64>
      }
    }
    affine.for %i = 0 to %m {
      affine.for %j = 1 to %n {
        %8 = affine.load %X[%i, %j] : memref<?x1400xf64>
        %9 = affine.load %H[%i, %j] : memref<?x1400xf64>
        %10 = affine.load %H[%i, %j - 1] : memref<?x1400xf64>
        %11 = arith.subf %9, %10 : f64
        %12 = arith.mulf %cst_0, %11 : f64
        %13 = arith.subf %8, %12 : f64
        affine.store %13, %X[%i, %j] : memref<?x1400xf64>
      }
    }
    affine.for %i = 0 to affine_map<()[m] -> (m - 1)>()[%m] {
      affine.for %j = 0 to affine_map<()[n] -> (n - 1)>()[%n] {
        %14 = affine.load %H[%i, %j] : memref<?x1400xf64>
        %15 = affine.load %X[%i, %j + 1] : memref<?x1400xf64>
        %16 = affine.load %X[%i, %j] : memref<?x1400xf64>
        %17 = arith.subf %15, %16 : f64
        %18 = affine.load %Y[%i + 1, %j] : memref<?x1400xf64>
        %19 = arith.addf %17, %18 : f64
        %20 = affine.load %Y[%i, %j] : memref<?x1400xf64>
        %21 = arith.subf %19, %20 : f64
        %22 = arith.mulf %cst_1, %21 : f64
        %23 = arith.subf %14, %22 : f64
        affine.store %23, %H[%i, %j] : memref<?x1400xf64>
      }
    }
  }
  return
}
