// Subscripts from memory: a sparse product with rows of equal length.
func.func @kernel(%I: memref<16x8000xi32>, %V: memref<16x8000xf32>, %x: memref<2048xf32>, %y: memref<8000xf32>) {
  %k0_f32 = arith.constant 0.0 : f32
  %k2047_i32 = arith.constant 2047 : i32
  %s = memref.alloca() : memref<f32>
  affine.for %i = 0 to 8000 {
    affine.store %k0_f32, %s[] : memref<f32>
    affine.for %k = 0 to 16 {
      %0 = affine.load %s[] : memref<f32>
      %1 = affine.load %V[%k, %i] : memref<16x8000xf32>
      %2 = affine.load %I[%k, %i] : memref<16x8000xi32>
      %3 = arith.andi %2, %k2047_i32 : i32
      %4 = arith.index_cast %3 : i32 to index
      %5 = memref.load %x[%4] : memref<2048xf32>
      %6 = arith.mulf %1, %5 : f32
      %7 = arith.addf %0, %6 : f32
      affine.store %7, %s[] : memref<f32>
    }
    %8 = affine.load %s[] : memref<f32>
    affine.store %8, %y[%i] : memref<8000xf32>
  }
  return
}
