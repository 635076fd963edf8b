// Branches: a stencil that copies its edges.
func.func @kernel(%A: memref<400x500xf32>, %B: memref<400x500xf32>) {
  %k0_index = arith.constant 0 : index
  %k400_index = arith.constant 400 : index
  %k1_index = arith.constant 1 : index
  %k500_index = arith.constant 500 : index
  %k399_index = arith.constant 399 : index
  %k499_index = arith.constant 499 : index
  %k0_25_f32 = arith.constant 0.25 : f32
  scf.for %i = %k0_index to %k400_index step %k1_index {
    scf.for %j = %k0_index to %k500_index step %k1_index {
      %0 = arith.cmpi eq, %i, %k0_index : index
      %1 = arith.cmpi eq, %j, %k0_index : index
      %2 = arith.cmpi eq, %i, %k399_index : index
      %3 = arith.cmpi eq, %j, %k499_index : index
      %4 = arith.ori %0, %1 : i1
      %5 = arith.ori %4, %2 : i1
      %6 = arith.ori %5, %3 : i1
      scf.if %6 {
        %7 = memref.load %A[%i, %j] : memref<400x500xf32>
        memref.store %7, %B[%i, %j] : memref<400x500xf32>
      } else {
        %8 = arith.subi %i, %k1_index : index
        %9 = memref.load %A[%8, %j] : memref<400x500xf32>
        %10 = arith.addi %i, %k1_index : index
        %11 = memref.load %A[%10, %j] : memref<400x500xf32>
        %12 = arith.addf %9, %11 : f32
        %13 = arith.subi %j, %k1_index : index
        %14 = memref.load %A[%i, %13] : memref<400x500xf32>
        %15 = arith.addf %12, %14 : f32
        %16 = arith.addi %j, %k1_index : index
        %17 = memref.load %A[%i, %16] : memref<400x500xf32>
        %18 = arith.addf %15, %17 : f32
        %19 = arith.mulf %18, %k0_25_f32 : f32
        memref.store %19, %B[%i, %j] : memref<400x500xf32>
      }
    }
  }
  return
}
