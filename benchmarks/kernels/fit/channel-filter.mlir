// Convolution: each channel has its own filter of five taps along time.
func.func @kernel(%in: memref<6x404x160xf32>, %taps: memref<5x160xf32>, %out: memref<6x400x160xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c6 = arith.constant 6 : index
  %c160 = arith.constant 160 : index
  %c400 = arith.constant 400 : index
  scf.parallel (%b, %t, %c) = (%c0, %c0, %c0) to (%c6, %c400, %c160) step (%c1, %c1, %c1) {
    scf.for %k = %c0 to %c5 step %c1 {
      %at = arith.addi %t, %k : index
      %0 = memref.load %in[%b, %at, %c] : memref<6x404x160xf32>
      %1 = memref.load %taps[%k, %c] : memref<5x160xf32>
      %2 = memref.load %out[%b, %t, %c] : memref<6x400x160xf32>
      %3 = arith.mulf %0, %1 : f32
      %4 = arith.addf %2, %3 : f32
      memref.store %4, %out[%b, %t, %c] : memref<6x400x160xf32>
    }
    scf.reduce
  }
  return
}
