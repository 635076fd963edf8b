// Flat arrays: a 3-D stencil, walked with its slowest axis innermost.
// shapes: 336000 336000
// scalars: 60 70 80
func.func @kernel(%l: index, %m: index, %n: index, %A: memref<?xf32>, %B: memref<?xf32>) {
  %k1_index = arith.constant 1 : index
  %0 = arith.subi %n, %k1_index : index
  scf.for %k = %k1_index to %0 step %k1_index {
    %1 = arith.subi %m, %k1_index : index
    scf.for %j = %k1_index to %1 step %k1_index {
      %2 = arith.subi %l, %k1_index : index
      scf.for %i = %k1_index to %2 step %k1_index {
        %3 = arith.subi %i, %k1_index : index
        %4 = arith.muli %3, %m : index
        %5 = arith.addi %4, %j : index
        %6 = arith.muli %5, %n : index
        %7 = arith.addi %6, %k : index
        %8 = memref.load %A[%7] : memref<?xf32>
        %9 = arith.addi %i, %k1_index : index
        %10 = arith.muli %9, %m : index
        %11 = arith.addi %10, %j : index
        %12 = arith.muli %11, %n : index
        %13 = arith.addi %12, %k : index
        %14 = memref.load %A[%13] : memref<?xf32>
        %15 = arith.addf %8, %14 : f32
        %16 = arith.muli %i, %m : index
        %17 = arith.addi %16, %j : index
        %18 = arith.subi %17, %k1_index : index
        %19 = arith.muli %18, %n : index
        %20 = arith.addi %19, %k : index
        %21 = memref.load %A[%20] : memref<?xf32>
        %22 = arith.addf %15, %21 : f32
        %23 = arith.muli %i, %m : index
        %24 = arith.addi %23, %j : index
        %25 = arith.muli %24, %n : index
        %26 = arith.addi %25, %k : index
        %27 = arith.addi %26, %k1_index : index
        %28 = memref.load %A[%27] : memref<?xf32>
        %29 = arith.addf %22, %28 : f32
        %30 = arith.muli %i, %m : index
        %31 = arith.addi %30, %j : index
        %32 = arith.muli %31, %n : index
        %33 = arith.addi %32, %k : index
        memref.store %29, %B[%33] : memref<?xf32>
      }
    }
  }
  return
}
