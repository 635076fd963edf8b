// Steps: a five-point average along a line, back and forth between two arrays.
// shapes: 6000000 6000000
// scalars: 20 6000000
func.func @kernel(%steps_i32: i32, %n_i32: i32, %A: memref<?xf32>, %B: memref<?xf32>) {
  %steps = arith.index_cast %steps_i32 : i32 to index
  %n = arith.index_cast %n_i32 : i32 to index
  %cst_0 = arith.constant 0.2 : f32
  affine.for %t = 0 to %steps {
    affine.for %i = 2 to affine_map<()[n] -> (n - 2)>()[%n] {
      %1 = affine.load %A[%i - 2] : memref<?xf32>
      %2 = affine.load %A[%i - 1] : memref<?xf32>
      %3 = arith.addf %1, %2 : f32
      %4 = affine.load %A[%i] : memref<?xf32>
      %5 = arith.addf %3, %4 : f32
      %6 = affine.load %A[%i + 1] : memref<?xf32>
      %7 = arith.addf %5, %6 : f32
      %8 = affine.load %A[%i + 2] : memref<?xf32>
      %9 = arith.addf %7, %8 : f32
      %10 = arith.mulf %9, %cst_0 : f32
      affine.store %10, %B[%i] : memref<?xf32>
    }
    affine.for %i = 2 to affine_map<()[n] -> (n - 2)>()[%n] {
      %11 = affine.load %B[%i - 2] : memref<?xf32>
      %12 = affine.load %B[%i - 1] : memref<?xf32>
      %13 = arith.addf %11, %12 : f32
      %14 = affine.load %B[%i] : memref<?xf32>
      %15 = arith.addf %13, %14 : f32
      %16 = affine.load %B[%i + 1] : memref<?xf32>
      %17 = arith.addf %15, %16 : f32
      %18 = affine.load %B[%i + 2] : memref<?xf32>
      %19 = arith.addf %17, %18 : f32
      %20 = arith.mulf %19, %cst_0 : f32
      affine.store %20, %A[%i] : memref<?xf32>
    }
  }
  return
}
