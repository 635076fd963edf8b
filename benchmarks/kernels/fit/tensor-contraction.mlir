// Contraction: C[a,b,c,d] += A[a,e,b,f] B[f,c,e,d], as linalg.generic lowers.
module {
  func.func @kernel(%arg0: memref<12x14x18x15xf32>, %arg1: memref<15x10x14x40xf32>, %arg2: memref<12x18x10x40xf32>) {
    %c0 = arith.constant 0 : index
    %c12 = arith.constant 12 : index
    %c1 = arith.constant 1 : index
    %c18 = arith.constant 18 : index
    %c10 = arith.constant 10 : index
    %c40 = arith.constant 40 : index
    %c14 = arith.constant 14 : index
    %c15 = arith.constant 15 : index
    scf.parallel (%arg3, %arg4, %arg5, %arg6) = (%c0, %c0, %c0, %c0) to (%c12, %c18, %c10, %c40) step (%c1, %c1, %c1, %c1) {
      scf.for %arg7 = %c0 to %c14 step %c1 {
        scf.for %arg8 = %c0 to %c15 step %c1 {
          %0 = memref.load %arg0[%arg3, %arg7, %arg4, %arg8] : memref<12x14x18x15xf32>
          %1 = memref.load %arg1[%arg8, %arg5, %arg7, %arg6] : memref<15x10x14x40xf32>
          %2 = memref.load %arg2[%arg3, %arg4, %arg5, %arg6] : memref<12x18x10x40xf32>
          %3 = arith.mulf %0, %1 : f32
          %4 = arith.addf %2, %3 : f32
          memref.store %4, %arg2[%arg3, %arg4, %arg5, %arg6] : memref<12x18x10x40xf32>
        }
      }
      scf.reduce 
    }
    return
  }
}
