// Pooling: the maximum of 3x3 windows with stride 2, as linalg.pooling_nhwc_max lowers.
#map = affine_map<(d0, d1) -> (d0 * 2 + d1)>
module {
  func.func @kernel(%arg0: memref<2x57x57x48xf32>, %arg1: memref<3x3xf32>, %arg2: memref<2x28x28x48xf32>) {
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %c1 = arith.constant 1 : index
    %c28 = arith.constant 28 : index
    %c48 = arith.constant 48 : index
    %c3 = arith.constant 3 : index
    scf.parallel (%arg3, %arg4, %arg5, %arg6) = (%c0, %c0, %c0, %c0) to (%c2, %c28, %c28, %c48) step (%c1, %c1, %c1, %c1) {
      scf.for %arg7 = %c0 to %c3 step %c1 {
        scf.for %arg8 = %c0 to %c3 step %c1 {
          %0 = affine.apply #map(%arg4, %arg7)
          %1 = affine.apply #map(%arg5, %arg8)
          %2 = memref.load %arg0[%arg3, %0, %1, %arg6] : memref<2x57x57x48xf32>
          %3 = memref.load %arg2[%arg3, %arg4, %arg5, %arg6] : memref<2x28x28x48xf32>
          %4 = arith.maximumf %3, %2 : f32
          memref.store %4, %arg2[%arg3, %arg4, %arg5, %arg6] : memref<2x28x28x48xf32>
        }
      }
      scf.reduce 
    }
    return
  }
}
