// Reduction: the sum of squares along each row, as linalg.reduce lowers.
module {
  func.func @kernel(%arg0: memref<659x487xf64>, %arg1: memref<659xf64>) {
    %c0 = arith.constant 0 : index
    %c659 = arith.constant 659 : index
    %c1 = arith.constant 1 : index
    %c487 = arith.constant 487 : index
    scf.parallel (%arg2) = (%c0) to (%c659) step (%c1) {
      scf.for %arg3 = %c0 to %c487 step %c1 {
        %0 = memref.load %arg0[%arg2, %arg3] : memref<659x487xf64>
        %1 = memref.load %arg1[%arg2] : memref<659xf64>
        %2 = arith.mulf %0, %0 : f64
        %3 = arith.addf %1, %2 : f64
        memref.store %3, %arg1[%arg2] : memref<659xf64>
      }
      scf.reduce 
    }
    return
  }
}
