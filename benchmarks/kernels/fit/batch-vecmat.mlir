// Contraction: a batch of integer vector-matrix products, as linalg.batch_vecmat lowers.
module {
  func.func @kernel(%arg0: memref<24x150xi32>, %arg1: memref<24x150x170xi32>, %arg2: memref<24x170xi32>) {
    %c0 = arith.constant 0 : index
    %c24 = arith.constant 24 : index
    %c1 = arith.constant 1 : index
    %c170 = arith.constant 170 : index
    %c150 = arith.constant 150 : index
    scf.parallel (%arg3, %arg4) = (%c0, %c0) to (%c24, %c170) step (%c1, %c1) {
      scf.for %arg5 = %c0 to %c150 step %c1 {
        %0 = memref.load %arg0[%arg3, %arg5] : memref<24x150xi32>
        %1 = memref.load %arg1[%arg3, %arg5, %arg4] : memref<24x150x170xi32>
        %2 = memref.load %arg2[%arg3, %arg4] : memref<24x170xi32>
        %3 = arith.muli %0, %1 : i32
        %4 = arith.addi %2, %3 : i32
        memref.store %4, %arg2[%arg3, %arg4] : memref<24x170xi32>
      }
      scf.reduce 
    }
    return
  }
}
