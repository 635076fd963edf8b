// Convolution: 5x5 with stride 2 over three channels, as linalg.conv_2d_nhwc_hwcf lowers.
#map = affine_map<(d0, d1) -> (d0 * 2 + d1)>
module {
  func.func @kernel(%arg0: memref<2x85x85x3xf32>, %arg1: memref<5x5x3x40xf32>, %arg2: memref<2x41x41x40xf32>) {
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %c1 = arith.constant 1 : index
    %c41 = arith.constant 41 : index
    %c40 = arith.constant 40 : index
    %c5 = arith.constant 5 : index
    %c3 = arith.constant 3 : index
    scf.parallel (%arg3, %arg4, %arg5, %arg6) = (%c0, %c0, %c0, %c0) to (%c2, %c41, %c41, %c40) step (%c1, %c1, %c1, %c1) {
      scf.for %arg7 = %c0 to %c5 step %c1 {
        scf.for %arg8 = %c0 to %c5 step %c1 {
          scf.for %arg9 = %c0 to %c3 step %c1 {
            %0 = affine.apply #map(%arg4, %arg7)
            %1 = affine.apply #map(%arg5, %arg8)
            %2 = memref.load %arg0[%arg3, %0, %1, %arg9] : memref<2x85x85x3xf32>
            %3 = memref.load %arg1[%arg7, %arg8, %arg9, %arg6] : memref<5x5x3x40xf32>
            %4 = memref.load %arg2[%arg3, %arg4, %arg5, %arg6] : memref<2x41x41x40xf32>
            %5 = arith.mulf %2, %3 : f32
            %6 = arith.addf %4, %5 : f32
            memref.store %6, %arg2[%arg3, %arg4, %arg5, %arg6] : memref<2x41x41x40xf32>
          }
        }
      }
      scf.reduce 
    }
    return
  }
}
