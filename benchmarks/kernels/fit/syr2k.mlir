// Triangular: the lower half of C += alpha (transpose(A) B + transpose(B) A). Sizes are i32 arguments.
// scalars: 259 177 0.5
func.func @kernel(%n: i32, %m: i32, %alpha: f32, %A: memref<200x272xf32>, %B: memref<200x272xf32>, %C: memref<272x272xf32>) {
  %N = arith.index_cast %n : i32 to index
  %M = arith.index_cast %m : i32 to index
  affine.for %i = 0 to %N {
    affine.for %j = 0 to affine_map<(i) -> (i + 1)>(%i) {
      affine.for %k = 0 to %M {
        %0 = affine.load %A[%k, %i] : memref<200x272xf32>
        %1 = affine.load %B[%k, %j] : memref<200x272xf32>
        %2 = arith.mulf %0, %1 : f32
        %3 = affine.load %B[%k, %i] : memref<200x272xf32>
        %4 = affine.load %A[%k, %j] : memref<200x272xf32>
        %5 = arith.mulf %3, %4 : f32
        %6 = arith.addf %2, %5 : f32
        %7 = arith.mulf %alpha, %6 : f32
        %8 = affine.load %C[%i, %j] : memref<272x272xf32>
        %9 = arith.addf %8, %7 : f32
        affine.store %9, %C[%i, %j] : memref<272x272xf32>
      }
    }
  }
  return
}
