// Steps: a seven-point average between two volumes.
// shapes: 140x140x140 140x140x140
// scalars: 10 140
func.func @kernel(%steps_i32: i32, %n_i32: i32, %A: memref<?x140x140xf64>, %B: memref<?x140x140xf64>) {
  %steps = arith.index_cast %steps_i32 : i32 to index
  %n = arith.index_cast %n_i32 : i32 to index
  %cst_0 = arith.constant 0.4 : f64
  %cst_1 = arith.constant 0.1 : f64
  affine.for %t = 0 to %steps {
    affine.for %i = 1 to affine_map<()[n] -> (n - 1)>()[%n] {
      affine.for %j = 1 to affine_map<()[n] -> (n - 1)>()[%n] {
        affine.for %k = 1 to affine_map<()[n] -> (n - 1)>()[%n] {
          %1 = affine.load %A[%i, %j, %k] : memref<?x140x140xf64>
          %2 = arith.mulf %1, %cst_0 : f64
          %3 = affine.load %A[%i - 1, %j, %k] : memref<?x140x140xf64>
          %4 = affine.load %A[%i + 1, %j, %k] : memref<?x140x140xf64>
          %5 = arith.addf %3, %4 : f64
          %6 = affine.load %A[%i, %j - 1, %k] : memref<?x140x140xf64>
          %7 = arith.addf %5, %6 : f64
          %8 = affine.load %A[%i, %j + 1, %k] : memref<?x140x140xf64>
          %9 = arith.addf %7, %8 : f64
          %10 = affine.load %A[%i, %j, %k - 1] : memref<?x140x140xf64>
          %11 = arith.addf %9, %10 : f64
          %12 = affine.load %A[%i, %j, %k + 1] : memref<?x140x140xf64>
          %13 = arith.addf %11, %12 : f64
          %14 = arith.mulf %13, %cst_1 : f64
          %15 = arith.addf %2, %14 : f64
          affine.store %15, %B[%i, %j, %k] : memref<?x140x140xf64>
        }
      }
    }
    affine.for %i = 1 to affine_map<()[n] -> (n - 1)>()[%n] {
      affine.for %j = 1 to affine_map<()[n] -> (n - 1)>()[%n] {
        affine.for %k = 1 to affine_map<()[n] -> (n - 1)>()[%n] {
          %16 = affine.load %B[%i, %j, %k] : memref<?x140x140xf64>
          %17 = arith.mulf %16, %cst_0 : f64
          %18 = affine.load %B[%i - 1, %j, %k] : memref<?x140x140xf64>
          %19 = affine.load %B[%i + 1, %j, %k] : memref<?x140x140xf64>
          %20 = arith.addf %18, %19 : f64
          %21 = affine.load %B[%i, %j - 1, %k] : memref<?x140x140xf64>
          %22 = arith.addf %20, %21 : f64
          %23 = affine.load %B[%i, %j + 1, %k] : memref<?x140x140xf64>
          %24 = arith.addf %22, %23 : f64
          %25 = affine.load %B[%i, %j, %k - 1] : memref<?x140x140xf64>
          %26 = arith.addf %24, %25 : f64
          %27 = affine.load %B[%i, %j, %k + 1] : memref<?x140x140xf64>
          %28 = arith.addf %26, %27 : f64
          %29 = arith.mulf %28, %cst_1 : f64
          %30 = arith.addf %17, %29 : f64
          affine.store %30, %A[%i, %j, %k] : memref<?x140x140xf64>
        }
      }
    }
  }
  return
}
