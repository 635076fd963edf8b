// Product: scaled, with sizes as arguments.
// shapes: 500x900 500x1000 1000x900
// scalars: 500 900 1000 1.5 0.5
func.func @kernel(%m_i32: i32, %n_i32: i32, %l_i32: i32, %alpha: f64, %beta: f64, %C: memref<?x900xf64>, %A: memref<?x1000xf64>, %B: memref<?x900xf64>) {
  %m = arith.index_cast %m_i32 : i32 to index
  %n = arith.index_cast %n_i32 : i32 to index
  %l = arith.index_cast %l_i32 : i32 to index
  affine.for %i = 0 to %m {
    affine.for %j = 0 to %n {
      %1 = affine.load %C[%i, %j] : memref<?x900xf64>
      %2 = arith.mulf %1, %beta : f64
      affine.store %2, %C[%i, %j] : memref<?x900xf64>
    }
    affine.for %k = 0 to %l {
      affine.for %j = 0 to %n {
        %3 = affine.load %A[%i, %k] : memref<?x1000xf64>
        %4 = arith.mulf %alpha, %3 : f64
        %5 = affine.load %B[%k, %j] : memref<?x900xf64>
        %6 = arith.mulf %4, %5 : f64
        %7 = affine.load %C[%i, %j] : memref<?x900xf64>
        %8 = arith.addf %7, %6 : f64
        affine.store %8, %C[%i, %j] : memref<?x900xf64>
      }
    }
  }
  return
}
