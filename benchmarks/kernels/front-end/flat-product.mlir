// Flat arrays: a product with i32 subscripts that may wrap, and a local sum.
// shapes: 48300 57500 52500
// scalars: 210 250 230
func.func @kernel(%m: i32, %n: i32, %p: i32, %A: memref<?xf64>, %B: memref<?xf64>, %O: memref<?xf64>) {
  %k0_i32 = arith.constant 0 : i32
  %k1_i32 = arith.constant 1 : i32
  %k0_f64 = arith.constant 0.0 : f64
  %s = memref.alloca() : memref<f64>
  scf.for %i = %k0_i32 to %m step %k1_i32 : i32 {
    scf.for %j = %k0_i32 to %n step %k1_i32 : i32 {
      memref.store %k0_f64, %s[] : memref<f64>
      scf.for %k = %k0_i32 to %p step %k1_i32 : i32 {
        %0 = memref.load %s[] : memref<f64>
        %1 = arith.muli %i, %p : i32
        %2 = arith.addi %1, %k : i32
        %3 = arith.index_cast %2 : i32 to index
        %4 = memref.load %A[%3] : memref<?xf64>
        %5 = arith.muli %k, %n : i32
        %6 = arith.addi %5, %j : i32
        %7 = arith.index_cast %6 : i32 to index
        %8 = memref.load %B[%7] : memref<?xf64>
        %9 = arith.mulf %4, %8 : f64
        %10 = arith.addf %0, %9 : f64
        memref.store %10, %s[] : memref<f64>
      }
      %11 = memref.load %s[] : memref<f64>
      %12 = arith.muli %i, %n : i32
      %13 = arith.addi %12, %j : i32
      %14 = arith.index_cast %13 : i32 to index
      memref.store %11, %O[%14] : memref<?xf64>
    }
  }
  return
}
