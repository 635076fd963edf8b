// Branches: a convolution that tests for the image's edges.
func.func @kernel(%I: memref<8x60x60xf32>, %W: memref<8x8x3x3xf32>, %O: memref<8x60x60xf32>) {
  %k0_index = arith.constant 0 : index
  %k8_index = arith.constant 8 : index
  %k1_index = arith.constant 1 : index
  %k60_index = arith.constant 60 : index
  %k0_f32 = arith.constant 0.0 : f32
  %k3_index = arith.constant 3 : index
  %s = memref.alloca() : memref<f32>
  scf.for %f = %k0_index to %k8_index step %k1_index {
    scf.for %y = %k0_index to %k60_index step %k1_index {
      scf.for %x = %k0_index to %k60_index step %k1_index {
        memref.store %k0_f32, %s[] : memref<f32>
        scf.for %c = %k0_index to %k8_index step %k1_index {
          scf.for %p = %k0_index to %k3_index step %k1_index {
            scf.for %q = %k0_index to %k3_index step %k1_index {
              %0 = arith.addi %y, %p : index
              %1 = arith.subi %0, %k1_index : index
              %2 = arith.cmpi sge, %1, %k0_index : index
              %3 = arith.addi %y, %p : index
              %4 = arith.subi %3, %k1_index : index
              %5 = arith.cmpi slt, %4, %k60_index : index
              %6 = arith.addi %x, %q : index
              %7 = arith.subi %6, %k1_index : index
              %8 = arith.cmpi sge, %7, %k0_index : index
              %9 = arith.addi %x, %q : index
              %10 = arith.subi %9, %k1_index : index
              %11 = arith.cmpi slt, %10, %k60_index : index
              %12 = arith.andi %2, %5 : i1
              %13 = arith.andi %12, %8 : i1
              %14 = arith.andi %13, %11 : i1
              scf.if %14 {
                %15 = memref.load %s[] : memref<f32>
                %16 = arith.addi %y, %p : index
                %17 = arith.subi %16, %k1_index : index
                %18 = arith.addi %x, %q : index
                %19 = arith.subi %18, %k1_index : index
                %20 = memref.load %I[%c, %17, %19] : memref<8x60x60xf32>
                %21 = memref.load %W[%f, %c, %p, %q] : memref<8x8x3x3xf32>
                %22 = arith.mulf %20, %21 : f32
                %23 = arith.addf %15, %22 : f32
                memref.store %23, %s[] : memref<f32>
              }
            }
          }
        }
        %24 = memref.load %s[] : memref<f32>
        memref.store %24, %O[%f, %y, %x] : memref<8x60x60xf32>
      }
    }
  }
  return
}
