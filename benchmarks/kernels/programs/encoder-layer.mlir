// Network: one layer of a transformer encoder, from `python -m benchmarks.encoder --layers 1 --tokens 96 --width 256 --heads 4`.
module {
  func.func @kernel(%arg0: memref<96x256xf32>, %arg1: memref<256x256xf32>, %arg2: memref<256xf32>, %arg3: memref<256x256xf32>, %arg4: memref<256xf32>, %arg5: memref<256x256xf32>, %arg6: memref<256xf32>, %arg7: memref<256x256xf32>, %arg8: memref<256xf32>, %arg9: memref<256xf32>, %arg10: memref<256xf32>, %arg11: memref<256x1024xf32>, %arg12: memref<1024xf32>, %arg13: memref<1024x256xf32>, %arg14: memref<256xf32>, %arg15: memref<256xf32>, %arg16: memref<256xf32>, %arg17: memref<96x256xf32>) {
    %c1024 = arith.constant 1024 : index
    %c64 = arith.constant 64 : index
    %c4 = arith.constant 4 : index
    %c256 = arith.constant 256 : index
    %c1 = arith.constant 1 : index
    %c96 = arith.constant 96 : index
    %c0 = arith.constant 0 : index
    %cst = arith.constant 5.000000e-01 : f32
    %cst_0 = arith.constant 1.000000e+00 : f32
    %cst_1 = arith.constant 9.99999974E-6 : f32
    %cst_2 = arith.constant 2.560000e+02 : f32
    %cst_3 = arith.constant -3.000000e+38 : f32
    %cst_4 = arith.constant 1.250000e-01 : f32
    %cst_5 = arith.constant 0.000000e+00 : f32
    %alloc = memref.alloc() {alignment = 64 : i64} : memref<96x256xf32>
    %alloc_6 = memref.alloc() {alignment = 64 : i64} : memref<96x256xf32>
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        memref.store %cst_5, %alloc_6[%arg18, %arg19] : memref<96x256xf32>
      }
    }
    %alloc_7 = memref.alloc() {alignment = 64 : i64} : memref<96x256xf32>
    memref.copy %alloc_6, %alloc_7 : memref<96x256xf32> to memref<96x256xf32>
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        scf.for %arg20 = %c0 to %c256 step %c1 {
          %0 = memref.load %arg0[%arg18, %arg20] : memref<96x256xf32>
          %1 = memref.load %arg1[%arg20, %arg19] : memref<256x256xf32>
          %2 = memref.load %alloc_7[%arg18, %arg19] : memref<96x256xf32>
          %3 = arith.mulf %0, %1 : f32
          %4 = arith.addf %2, %3 : f32
          memref.store %4, %alloc_7[%arg18, %arg19] : memref<96x256xf32>
        }
      }
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc_7[%arg18, %arg19] : memref<96x256xf32>
        %1 = memref.load %arg2[%arg19] : memref<256xf32>
        %2 = arith.addf %0, %1 : f32
        memref.store %2, %alloc[%arg18, %arg19] : memref<96x256xf32>
      }
    }
    %expand_shape = memref.expand_shape %alloc [[0], [1, 2]] output_shape [96, 4, 64] : memref<96x256xf32> into memref<96x4x64xf32>
    %alloc_8 = memref.alloc() {alignment = 64 : i64} : memref<4x96x64xf32>
    scf.for %arg18 = %c0 to %c4 step %c1 {
      scf.for %arg19 = %c0 to %c96 step %c1 {
        scf.for %arg20 = %c0 to %c64 step %c1 {
          %0 = memref.load %expand_shape[%arg19, %arg18, %arg20] : memref<96x4x64xf32>
          memref.store %0, %alloc_8[%arg18, %arg19, %arg20] : memref<4x96x64xf32>
        }
      }
    }
    %alloc_9 = memref.alloc() {alignment = 64 : i64} : memref<96x256xf32>
    memref.copy %alloc_6, %alloc_9 : memref<96x256xf32> to memref<96x256xf32>
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        scf.for %arg20 = %c0 to %c256 step %c1 {
          %0 = memref.load %arg0[%arg18, %arg20] : memref<96x256xf32>
          %1 = memref.load %arg3[%arg20, %arg19] : memref<256x256xf32>
          %2 = memref.load %alloc_9[%arg18, %arg19] : memref<96x256xf32>
          %3 = arith.mulf %0, %1 : f32
          %4 = arith.addf %2, %3 : f32
          memref.store %4, %alloc_9[%arg18, %arg19] : memref<96x256xf32>
        }
      }
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc_9[%arg18, %arg19] : memref<96x256xf32>
        %1 = memref.load %arg4[%arg19] : memref<256xf32>
        %2 = arith.addf %0, %1 : f32
        memref.store %2, %alloc[%arg18, %arg19] : memref<96x256xf32>
      }
    }
    %alloc_10 = memref.alloc() {alignment = 64 : i64} : memref<4x64x96xf32>
    scf.for %arg18 = %c0 to %c4 step %c1 {
      scf.for %arg19 = %c0 to %c64 step %c1 {
        scf.for %arg20 = %c0 to %c96 step %c1 {
          %0 = memref.load %expand_shape[%arg20, %arg18, %arg19] : memref<96x4x64xf32>
          memref.store %0, %alloc_10[%arg18, %arg19, %arg20] : memref<4x64x96xf32>
        }
      }
    }
    %alloc_11 = memref.alloc() {alignment = 64 : i64} : memref<4x96x96xf32>
    scf.for %arg18 = %c0 to %c4 step %c1 {
      scf.for %arg19 = %c0 to %c96 step %c1 {
        scf.for %arg20 = %c0 to %c96 step %c1 {
          memref.store %cst_5, %alloc_11[%arg18, %arg19, %arg20] : memref<4x96x96xf32>
        }
      }
    }
    scf.for %arg18 = %c0 to %c4 step %c1 {
      scf.for %arg19 = %c0 to %c96 step %c1 {
        scf.for %arg20 = %c0 to %c96 step %c1 {
          scf.for %arg21 = %c0 to %c64 step %c1 {
            %0 = memref.load %alloc_8[%arg18, %arg19, %arg21] : memref<4x96x64xf32>
            %1 = memref.load %alloc_10[%arg18, %arg21, %arg20] : memref<4x64x96xf32>
            %2 = memref.load %alloc_11[%arg18, %arg19, %arg20] : memref<4x96x96xf32>
            %3 = arith.mulf %0, %1 : f32
            %4 = arith.addf %2, %3 : f32
            memref.store %4, %alloc_11[%arg18, %arg19, %arg20] : memref<4x96x96xf32>
          }
        }
      }
    }
    scf.for %arg18 = %c0 to %c4 step %c1 {
      scf.for %arg19 = %c0 to %c96 step %c1 {
        scf.for %arg20 = %c0 to %c96 step %c1 {
          %0 = memref.load %alloc_11[%arg18, %arg19, %arg20] : memref<4x96x96xf32>
          %1 = arith.mulf %0, %cst_4 : f32
          memref.store %1, %alloc_11[%arg18, %arg19, %arg20] : memref<4x96x96xf32>
        }
      }
    }
    %alloc_12 = memref.alloc() {alignment = 64 : i64} : memref<4x96x1xf32>
    scf.for %arg18 = %c0 to %c4 step %c1 {
      scf.for %arg19 = %c0 to %c96 step %c1 {
        memref.store %cst_3, %alloc_12[%arg18, %arg19, %c0] : memref<4x96x1xf32>
      }
    }
    scf.for %arg18 = %c0 to %c4 step %c1 {
      scf.for %arg19 = %c0 to %c96 step %c1 {
        scf.for %arg20 = %c0 to %c96 step %c1 {
          %0 = memref.load %alloc_11[%arg18, %arg19, %arg20] : memref<4x96x96xf32>
          %1 = memref.load %alloc_12[%arg18, %arg19, %c0] : memref<4x96x1xf32>
          %2 = arith.maximumf %0, %1 : f32
          memref.store %2, %alloc_12[%arg18, %arg19, %c0] : memref<4x96x1xf32>
        }
      }
    }
    scf.for %arg18 = %c0 to %c4 step %c1 {
      scf.for %arg19 = %c0 to %c96 step %c1 {
        scf.for %arg20 = %c0 to %c96 step %c1 {
          %0 = memref.load %alloc_11[%arg18, %arg19, %arg20] : memref<4x96x96xf32>
          %1 = memref.load %alloc_12[%arg18, %arg19, %c0] : memref<4x96x1xf32>
          %2 = arith.subf %0, %1 : f32
          memref.store %2, %alloc_11[%arg18, %arg19, %arg20] : memref<4x96x96xf32>
        }
      }
    }
    scf.for %arg18 = %c0 to %c4 step %c1 {
      scf.for %arg19 = %c0 to %c96 step %c1 {
        scf.for %arg20 = %c0 to %c96 step %c1 {
          %0 = memref.load %alloc_11[%arg18, %arg19, %arg20] : memref<4x96x96xf32>
          %1 = math.exp %0 : f32
          memref.store %1, %alloc_11[%arg18, %arg19, %arg20] : memref<4x96x96xf32>
        }
      }
    }
    scf.for %arg18 = %c0 to %c4 step %c1 {
      scf.for %arg19 = %c0 to %c96 step %c1 {
        memref.store %cst_5, %alloc_12[%arg18, %arg19, %c0] : memref<4x96x1xf32>
      }
    }
    scf.for %arg18 = %c0 to %c4 step %c1 {
      scf.for %arg19 = %c0 to %c96 step %c1 {
        scf.for %arg20 = %c0 to %c96 step %c1 {
          %0 = memref.load %alloc_11[%arg18, %arg19, %arg20] : memref<4x96x96xf32>
          %1 = memref.load %alloc_12[%arg18, %arg19, %c0] : memref<4x96x1xf32>
          %2 = arith.addf %0, %1 : f32
          memref.store %2, %alloc_12[%arg18, %arg19, %c0] : memref<4x96x1xf32>
        }
      }
    }
    scf.for %arg18 = %c0 to %c4 step %c1 {
      scf.for %arg19 = %c0 to %c96 step %c1 {
        scf.for %arg20 = %c0 to %c96 step %c1 {
          %0 = memref.load %alloc_11[%arg18, %arg19, %arg20] : memref<4x96x96xf32>
          %1 = memref.load %alloc_12[%arg18, %arg19, %c0] : memref<4x96x1xf32>
          %2 = arith.divf %0, %1 : f32
          memref.store %2, %alloc_11[%arg18, %arg19, %arg20] : memref<4x96x96xf32>
        }
      }
    }
    %alloc_13 = memref.alloc() {alignment = 64 : i64} : memref<96x256xf32>
    memref.copy %alloc_6, %alloc_13 : memref<96x256xf32> to memref<96x256xf32>
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        scf.for %arg20 = %c0 to %c256 step %c1 {
          %0 = memref.load %arg0[%arg18, %arg20] : memref<96x256xf32>
          %1 = memref.load %arg5[%arg20, %arg19] : memref<256x256xf32>
          %2 = memref.load %alloc_13[%arg18, %arg19] : memref<96x256xf32>
          %3 = arith.mulf %0, %1 : f32
          %4 = arith.addf %2, %3 : f32
          memref.store %4, %alloc_13[%arg18, %arg19] : memref<96x256xf32>
        }
      }
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc_13[%arg18, %arg19] : memref<96x256xf32>
        %1 = memref.load %arg6[%arg19] : memref<256xf32>
        %2 = arith.addf %0, %1 : f32
        memref.store %2, %alloc[%arg18, %arg19] : memref<96x256xf32>
      }
    }
    %alloc_14 = memref.alloc() {alignment = 64 : i64} : memref<4x96x64xf32>
    scf.for %arg18 = %c0 to %c4 step %c1 {
      scf.for %arg19 = %c0 to %c96 step %c1 {
        scf.for %arg20 = %c0 to %c64 step %c1 {
          %0 = memref.load %expand_shape[%arg19, %arg18, %arg20] : memref<96x4x64xf32>
          memref.store %0, %alloc_14[%arg18, %arg19, %arg20] : memref<4x96x64xf32>
        }
      }
    }
    scf.for %arg18 = %c0 to %c4 step %c1 {
      scf.for %arg19 = %c0 to %c96 step %c1 {
        scf.for %arg20 = %c0 to %c64 step %c1 {
          memref.store %cst_5, %alloc_8[%arg18, %arg19, %arg20] : memref<4x96x64xf32>
        }
      }
    }
    scf.for %arg18 = %c0 to %c4 step %c1 {
      scf.for %arg19 = %c0 to %c96 step %c1 {
        scf.for %arg20 = %c0 to %c64 step %c1 {
          scf.for %arg21 = %c0 to %c96 step %c1 {
            %0 = memref.load %alloc_11[%arg18, %arg19, %arg21] : memref<4x96x96xf32>
            %1 = memref.load %alloc_14[%arg18, %arg21, %arg20] : memref<4x96x64xf32>
            %2 = memref.load %alloc_8[%arg18, %arg19, %arg20] : memref<4x96x64xf32>
            %3 = arith.mulf %0, %1 : f32
            %4 = arith.addf %2, %3 : f32
            memref.store %4, %alloc_8[%arg18, %arg19, %arg20] : memref<4x96x64xf32>
          }
        }
      }
    }
    %alloc_15 = memref.alloc() {alignment = 64 : i64} : memref<96x4x64xf32>
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c4 step %c1 {
        scf.for %arg20 = %c0 to %c64 step %c1 {
          %0 = memref.load %alloc_8[%arg19, %arg18, %arg20] : memref<4x96x64xf32>
          memref.store %0, %alloc_15[%arg18, %arg19, %arg20] : memref<96x4x64xf32>
        }
      }
    }
    %collapse_shape = memref.collapse_shape %alloc_15 [[0], [1, 2]] : memref<96x4x64xf32> into memref<96x256xf32>
    %alloc_16 = memref.alloc() {alignment = 64 : i64} : memref<96x256xf32>
    memref.copy %alloc_6, %alloc_16 : memref<96x256xf32> to memref<96x256xf32>
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        scf.for %arg20 = %c0 to %c256 step %c1 {
          %0 = memref.load %collapse_shape[%arg18, %arg20] : memref<96x256xf32>
          %1 = memref.load %arg7[%arg20, %arg19] : memref<256x256xf32>
          %2 = memref.load %alloc_16[%arg18, %arg19] : memref<96x256xf32>
          %3 = arith.mulf %0, %1 : f32
          %4 = arith.addf %2, %3 : f32
          memref.store %4, %alloc_16[%arg18, %arg19] : memref<96x256xf32>
        }
      }
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc_16[%arg18, %arg19] : memref<96x256xf32>
        %1 = memref.load %arg8[%arg19] : memref<256xf32>
        %2 = arith.addf %0, %1 : f32
        memref.store %2, %alloc[%arg18, %arg19] : memref<96x256xf32>
      }
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc[%arg18, %arg19] : memref<96x256xf32>
        %1 = memref.load %arg0[%arg18, %arg19] : memref<96x256xf32>
        %2 = arith.addf %0, %1 : f32
        memref.store %2, %alloc[%arg18, %arg19] : memref<96x256xf32>
      }
    }
    %alloc_17 = memref.alloc() {alignment = 64 : i64} : memref<96x1xf32>
    %alloc_18 = memref.alloc() {alignment = 64 : i64} : memref<96x1xf32>
    scf.for %arg18 = %c0 to %c96 step %c1 {
      memref.store %cst_5, %alloc_18[%arg18, %c0] : memref<96x1xf32>
    }
    %alloc_19 = memref.alloc() {alignment = 64 : i64} : memref<96x1xf32>
    memref.copy %alloc_18, %alloc_19 : memref<96x1xf32> to memref<96x1xf32>
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc[%arg18, %arg19] : memref<96x256xf32>
        %1 = memref.load %alloc_19[%arg18, %c0] : memref<96x1xf32>
        %2 = arith.addf %0, %1 : f32
        memref.store %2, %alloc_19[%arg18, %c0] : memref<96x1xf32>
      }
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      %0 = memref.load %alloc_19[%arg18, %c0] : memref<96x1xf32>
      %1 = arith.divf %0, %cst_2 : f32
      memref.store %1, %alloc_17[%arg18, %c0] : memref<96x1xf32>
    }
    %alloc_20 = memref.alloc() {alignment = 64 : i64} : memref<96x256xf32>
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc[%arg18, %arg19] : memref<96x256xf32>
        %1 = memref.load %alloc_17[%arg18, %c0] : memref<96x1xf32>
        %2 = arith.subf %0, %1 : f32
        memref.store %2, %alloc_20[%arg18, %arg19] : memref<96x256xf32>
      }
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc_20[%arg18, %arg19] : memref<96x256xf32>
        %1 = arith.mulf %0, %0 : f32
        memref.store %1, %alloc[%arg18, %arg19] : memref<96x256xf32>
      }
    }
    %alloc_21 = memref.alloc() {alignment = 64 : i64} : memref<96x1xf32>
    memref.copy %alloc_18, %alloc_21 : memref<96x1xf32> to memref<96x1xf32>
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc[%arg18, %arg19] : memref<96x256xf32>
        %1 = memref.load %alloc_21[%arg18, %c0] : memref<96x1xf32>
        %2 = arith.addf %0, %1 : f32
        memref.store %2, %alloc_21[%arg18, %c0] : memref<96x1xf32>
      }
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      %0 = memref.load %alloc_21[%arg18, %c0] : memref<96x1xf32>
      %1 = arith.divf %0, %cst_2 : f32
      memref.store %1, %alloc_17[%arg18, %c0] : memref<96x1xf32>
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      %0 = memref.load %alloc_17[%arg18, %c0] : memref<96x1xf32>
      %1 = arith.addf %0, %cst_1 : f32
      memref.store %1, %alloc_17[%arg18, %c0] : memref<96x1xf32>
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      %0 = memref.load %alloc_17[%arg18, %c0] : memref<96x1xf32>
      %1 = math.rsqrt %0 : f32
      memref.store %1, %alloc_17[%arg18, %c0] : memref<96x1xf32>
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc_20[%arg18, %arg19] : memref<96x256xf32>
        %1 = memref.load %alloc_17[%arg18, %c0] : memref<96x1xf32>
        %2 = arith.mulf %0, %1 : f32
        memref.store %2, %alloc[%arg18, %arg19] : memref<96x256xf32>
      }
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc[%arg18, %arg19] : memref<96x256xf32>
        %1 = memref.load %arg9[%arg19] : memref<256xf32>
        %2 = arith.mulf %0, %1 : f32
        memref.store %2, %alloc[%arg18, %arg19] : memref<96x256xf32>
      }
    }
    %alloc_22 = memref.alloc() {alignment = 64 : i64} : memref<96x256xf32>
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc[%arg18, %arg19] : memref<96x256xf32>
        %1 = memref.load %arg10[%arg19] : memref<256xf32>
        %2 = arith.addf %0, %1 : f32
        memref.store %2, %alloc_22[%arg18, %arg19] : memref<96x256xf32>
      }
    }
    %alloc_23 = memref.alloc() {alignment = 64 : i64} : memref<96x1024xf32>
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c1024 step %c1 {
        memref.store %cst_5, %alloc_23[%arg18, %arg19] : memref<96x1024xf32>
      }
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c1024 step %c1 {
        scf.for %arg20 = %c0 to %c256 step %c1 {
          %0 = memref.load %alloc_22[%arg18, %arg20] : memref<96x256xf32>
          %1 = memref.load %arg11[%arg20, %arg19] : memref<256x1024xf32>
          %2 = memref.load %alloc_23[%arg18, %arg19] : memref<96x1024xf32>
          %3 = arith.mulf %0, %1 : f32
          %4 = arith.addf %2, %3 : f32
          memref.store %4, %alloc_23[%arg18, %arg19] : memref<96x1024xf32>
        }
      }
    }
    %alloc_24 = memref.alloc() {alignment = 64 : i64} : memref<96x1024xf32>
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c1024 step %c1 {
        %0 = memref.load %alloc_23[%arg18, %arg19] : memref<96x1024xf32>
        %1 = memref.load %arg12[%arg19] : memref<1024xf32>
        %2 = arith.addf %0, %1 : f32
        memref.store %2, %alloc_24[%arg18, %arg19] : memref<96x1024xf32>
      }
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c1024 step %c1 {
        %0 = memref.load %alloc_24[%arg18, %arg19] : memref<96x1024xf32>
        %1 = math.absf %0 : f32
        memref.store %1, %alloc_23[%arg18, %arg19] : memref<96x1024xf32>
      }
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c1024 step %c1 {
        %0 = memref.load %alloc_23[%arg18, %arg19] : memref<96x1024xf32>
        %1 = arith.addf %0, %cst_0 : f32
        memref.store %1, %alloc_23[%arg18, %arg19] : memref<96x1024xf32>
      }
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c1024 step %c1 {
        %0 = memref.load %alloc_24[%arg18, %arg19] : memref<96x1024xf32>
        %1 = memref.load %alloc_23[%arg18, %arg19] : memref<96x1024xf32>
        %2 = arith.divf %0, %1 : f32
        memref.store %2, %alloc_23[%arg18, %arg19] : memref<96x1024xf32>
      }
    }
    %alloc_25 = memref.alloc() {alignment = 64 : i64} : memref<96x1024xf32>
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c1024 step %c1 {
        %0 = memref.load %alloc_23[%arg18, %arg19] : memref<96x1024xf32>
        %1 = arith.addf %0, %cst_0 : f32
        memref.store %1, %alloc_25[%arg18, %arg19] : memref<96x1024xf32>
      }
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c1024 step %c1 {
        %0 = memref.load %alloc_24[%arg18, %arg19] : memref<96x1024xf32>
        %1 = arith.mulf %0, %cst : f32
        memref.store %1, %alloc_23[%arg18, %arg19] : memref<96x1024xf32>
      }
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c1024 step %c1 {
        %0 = memref.load %alloc_23[%arg18, %arg19] : memref<96x1024xf32>
        %1 = memref.load %alloc_25[%arg18, %arg19] : memref<96x1024xf32>
        %2 = arith.mulf %0, %1 : f32
        memref.store %2, %alloc_23[%arg18, %arg19] : memref<96x1024xf32>
      }
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        scf.for %arg20 = %c0 to %c1024 step %c1 {
          %0 = memref.load %alloc_23[%arg18, %arg20] : memref<96x1024xf32>
          %1 = memref.load %arg13[%arg20, %arg19] : memref<1024x256xf32>
          %2 = memref.load %alloc_6[%arg18, %arg19] : memref<96x256xf32>
          %3 = arith.mulf %0, %1 : f32
          %4 = arith.addf %2, %3 : f32
          memref.store %4, %alloc_6[%arg18, %arg19] : memref<96x256xf32>
        }
      }
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc_6[%arg18, %arg19] : memref<96x256xf32>
        %1 = memref.load %arg14[%arg19] : memref<256xf32>
        %2 = arith.addf %0, %1 : f32
        memref.store %2, %alloc[%arg18, %arg19] : memref<96x256xf32>
      }
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc[%arg18, %arg19] : memref<96x256xf32>
        %1 = memref.load %alloc_22[%arg18, %arg19] : memref<96x256xf32>
        %2 = arith.addf %0, %1 : f32
        memref.store %2, %alloc[%arg18, %arg19] : memref<96x256xf32>
      }
    }
    %alloc_26 = memref.alloc() {alignment = 64 : i64} : memref<96x1xf32>
    memref.copy %alloc_18, %alloc_26 : memref<96x1xf32> to memref<96x1xf32>
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc[%arg18, %arg19] : memref<96x256xf32>
        %1 = memref.load %alloc_26[%arg18, %c0] : memref<96x1xf32>
        %2 = arith.addf %0, %1 : f32
        memref.store %2, %alloc_26[%arg18, %c0] : memref<96x1xf32>
      }
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      %0 = memref.load %alloc_26[%arg18, %c0] : memref<96x1xf32>
      %1 = arith.divf %0, %cst_2 : f32
      memref.store %1, %alloc_17[%arg18, %c0] : memref<96x1xf32>
    }
    %alloc_27 = memref.alloc() {alignment = 64 : i64} : memref<96x256xf32>
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc[%arg18, %arg19] : memref<96x256xf32>
        %1 = memref.load %alloc_17[%arg18, %c0] : memref<96x1xf32>
        %2 = arith.subf %0, %1 : f32
        memref.store %2, %alloc_27[%arg18, %arg19] : memref<96x256xf32>
      }
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc_27[%arg18, %arg19] : memref<96x256xf32>
        %1 = arith.mulf %0, %0 : f32
        memref.store %1, %alloc[%arg18, %arg19] : memref<96x256xf32>
      }
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc[%arg18, %arg19] : memref<96x256xf32>
        %1 = memref.load %alloc_18[%arg18, %c0] : memref<96x1xf32>
        %2 = arith.addf %0, %1 : f32
        memref.store %2, %alloc_18[%arg18, %c0] : memref<96x1xf32>
      }
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      %0 = memref.load %alloc_18[%arg18, %c0] : memref<96x1xf32>
      %1 = arith.divf %0, %cst_2 : f32
      memref.store %1, %alloc_17[%arg18, %c0] : memref<96x1xf32>
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      %0 = memref.load %alloc_17[%arg18, %c0] : memref<96x1xf32>
      %1 = arith.addf %0, %cst_1 : f32
      memref.store %1, %alloc_17[%arg18, %c0] : memref<96x1xf32>
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      %0 = memref.load %alloc_17[%arg18, %c0] : memref<96x1xf32>
      %1 = math.rsqrt %0 : f32
      memref.store %1, %alloc_17[%arg18, %c0] : memref<96x1xf32>
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc_27[%arg18, %arg19] : memref<96x256xf32>
        %1 = memref.load %alloc_17[%arg18, %c0] : memref<96x1xf32>
        %2 = arith.mulf %0, %1 : f32
        memref.store %2, %alloc[%arg18, %arg19] : memref<96x256xf32>
      }
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc[%arg18, %arg19] : memref<96x256xf32>
        %1 = memref.load %arg15[%arg19] : memref<256xf32>
        %2 = arith.mulf %0, %1 : f32
        memref.store %2, %alloc[%arg18, %arg19] : memref<96x256xf32>
      }
    }
    scf.for %arg18 = %c0 to %c96 step %c1 {
      scf.for %arg19 = %c0 to %c256 step %c1 {
        %0 = memref.load %alloc[%arg18, %arg19] : memref<96x256xf32>
        %1 = memref.load %arg16[%arg19] : memref<256xf32>
        %2 = arith.addf %0, %1 : f32
        memref.store %2, %alloc[%arg18, %arg19] : memref<96x256xf32>
      }
    }
    memref.copy %alloc, %arg17 : memref<96x256xf32> to memref<96x256xf32>
    memref.dealloc %alloc : memref<96x256xf32>
    memref.dealloc %alloc_6 : memref<96x256xf32>
    memref.dealloc %alloc_7 : memref<96x256xf32>
    memref.dealloc %alloc_8 : memref<4x96x64xf32>
    memref.dealloc %alloc_9 : memref<96x256xf32>
    memref.dealloc %alloc_10 : memref<4x64x96xf32>
    memref.dealloc %alloc_11 : memref<4x96x96xf32>
    memref.dealloc %alloc_12 : memref<4x96x1xf32>
    memref.dealloc %alloc_13 : memref<96x256xf32>
    memref.dealloc %alloc_14 : memref<4x96x64xf32>
    memref.dealloc %alloc_15 : memref<96x4x64xf32>
    memref.dealloc %alloc_16 : memref<96x256xf32>
    memref.dealloc %alloc_17 : memref<96x1xf32>
    memref.dealloc %alloc_18 : memref<96x1xf32>
    memref.dealloc %alloc_19 : memref<96x1xf32>
    memref.dealloc %alloc_20 : memref<96x256xf32>
    memref.dealloc %alloc_21 : memref<96x1xf32>
    memref.dealloc %alloc_22 : memref<96x256xf32>
    memref.dealloc %alloc_23 : memref<96x1024xf32>
    memref.dealloc %alloc_24 : memref<96x1024xf32>
    memref.dealloc %alloc_25 : memref<96x1024xf32>
    memref.dealloc %alloc_26 : memref<96x1xf32>
    memref.dealloc %alloc_27 : memref<96x256xf32>
    return
  }
}
