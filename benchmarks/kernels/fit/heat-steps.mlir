// Stencil: nine-point smoothing back and forth between two grids, for several steps.
func.func @kernel(%A: memref<330x410xf64>, %B: memref<330x410xf64>) {
  %k0_11 = arith.constant 0.11 : f64
  %k0_25 = arith.constant 0.25 : f64
  affine.for %t = 0 to 8 {
    affine.for %i = 1 to 329 {
      affine.for %j = 1 to 409 {
        %0 = affine.load %A[%i - 1, %j - 1] : memref<330x410xf64>
        %1 = affine.load %A[%i - 1, %j] : memref<330x410xf64>
        %2 = arith.addf %0, %1 : f64
        %3 = affine.load %A[%i - 1, %j + 1] : memref<330x410xf64>
        %4 = arith.addf %2, %3 : f64
        %5 = affine.load %A[%i, %j - 1] : memref<330x410xf64>
        %6 = arith.addf %4, %5 : f64
        %7 = affine.load %A[%i, %j] : memref<330x410xf64>
        %8 = arith.addf %6, %7 : f64
        %9 = affine.load %A[%i, %j + 1] : memref<330x410xf64>
        %10 = arith.addf %8, %9 : f64
        %11 = affine.load %A[%i + 1, %j - 1] : memref<330x410xf64>
        %12 = arith.addf %10, %11 : f64
        %13 = affine.load %A[%i + 1, %j] : memref<330x410xf64>
        %14 = arith.addf %12, %13 : f64
        %15 = affine.load %A[%i + 1, %j + 1] : memref<330x410xf64>
        %16 = arith.addf %14, %15 : f64
        %17 = arith.mulf %16, %k0_11 : f64
        affine.store %17, %B[%i, %j] : memref<330x410xf64>
      }
    }
    affine.for %i = 1 to 329 {
      affine.for %j = 1 to 409 {
        %18 = affine.load %B[%i - 1, %j] : memref<330x410xf64>
        %19 = affine.load %B[%i, %j - 1] : memref<330x410xf64>
        %20 = arith.addf %18, %19 : f64
        %21 = affine.load %B[%i, %j + 1] : memref<330x410xf64>
        %22 = arith.addf %20, %21 : f64
        %23 = affine.load %B[%i + 1, %j] : memref<330x410xf64>
        %24 = arith.addf %22, %23 : f64
        %25 = arith.mulf %24, %k0_25 : f64
        affine.store %25, %A[%i, %j] : memref<330x410xf64>
      }
    }
  }
  return
}
