// Permutation: NCHW to NHWC, as linalg.transpose lowers.
module {
  func.func @kernel(%arg0: memref<3x72x53x59xf32>, %arg1: memref<3x53x59x72xf32>) {
    %c0 = arith.constant 0 : index
    %c3 = arith.constant 3 : index
    %c1 = arith.constant 1 : index
    %c53 = arith.constant 53 : index
    %c59 = arith.constant 59 : index
    %c72 = arith.constant 72 : index
    scf.parallel (%arg2, %arg3, %arg4, %arg5) = (%c0, %c0, %c0, %c0) to (%c3, %c53, %c59, %c72) step (%c1, %c1, %c1, %c1) {
      %0 = memref.load %arg0[%arg2, %arg5, %arg3, %arg4] : memref<3x72x53x59xf32>
      memref.store %0, %arg1[%arg2, %arg3, %arg4, %arg5] : memref<3x53x59x72xf32>
      scf.reduce 
    }
    return
  }
}
