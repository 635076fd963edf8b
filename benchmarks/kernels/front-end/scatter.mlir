// Subscripts from memory: a plain scatter.
func.func @kernel(%I: memref<100000xi32>, %x: memref<100000xf32>, %y: memref<2048xf32>) {
  %k1_f32 = arith.constant 1.0 : f32
  %k2047_i32 = arith.constant 2047 : i32
  affine.for %i = 0 to 100000 {
    %0 = affine.load %x[%i] : memref<100000xf32>
    %1 = affine.load %x[%i] : memref<100000xf32>
    %2 = arith.mulf %0, %1 : f32
    %3 = arith.addf %2, %k1_f32 : f32
    %4 = affine.load %I[%i] : memref<100000xi32>
    %5 = arith.andi %4, %k2047_i32 : i32
    %6 = arith.index_cast %5 : i32 to index
    memref.store %3, %y[%6] : memref<2048xf32>
  }
  return
}
