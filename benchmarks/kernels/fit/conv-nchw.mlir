// Convolution: 3x3 with channels first, as linalg.conv_2d_nchw_fchw lowers.
#map = affine_map<(d0, d1) -> (d0 + d1)>
module {
  func.func @kernel(%arg0: memref<1x24x37x37xf32>, %arg1: memref<32x24x3x3xf32>, %arg2: memref<1x32x35x35xf32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    %c35 = arith.constant 35 : index
    %c24 = arith.constant 24 : index
    %c3 = arith.constant 3 : index
    scf.parallel (%arg3, %arg4, %arg5, %arg6) = (%c0, %c0, %c0, %c0) to (%c1, %c32, %c35, %c35) step (%c1, %c1, %c1, %c1) {
      scf.for %arg7 = %c0 to %c24 step %c1 {
        scf.for %arg8 = %c0 to %c3 step %c1 {
          scf.for %arg9 = %c0 to %c3 step %c1 {
            %0 = affine.apply #map(%arg5, %arg8)
            %1 = affine.apply #map(%arg6, %arg9)
            %2 = memref.load %arg0[%arg3, %arg7, %0, %1] : memref<1x24x37x37xf32>
            %3 = memref.load %arg1[%arg4, %arg7, %arg8, %arg9] : memref<32x24x3x3xf32>
            %4 = memref.load %arg2[%arg3, %arg4, %arg5, %arg6] : memref<1x32x35x35xf32>
            %5 = arith.mulf %2, %3 : f32
            %6 = arith.addf %4, %5 : f32
            memref.store %6, %arg2[%arg3, %arg4, %arg5, %arg6] : memref<1x32x35x35xf32>
          }
        }
      }
      scf.reduce 
    }
    return
  }
}
