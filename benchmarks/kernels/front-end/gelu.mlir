// Library functions: a polynomial around a tanh.
func.func @kernel(%X: memref<100000xf32>, %Y: memref<100000xf32>) {
  %k0_5_f32 = arith.constant 0.5 : f32
  %k1_f32 = arith.constant 1.0 : f32
  %k0_79788_f32 = arith.constant 0.79788 : f32
  %k0_044715_f32 = arith.constant 0.044715 : f32
  %x = memref.alloca() : memref<f32>
  affine.for %i = 0 to 100000 {
    %0 = affine.load %X[%i] : memref<100000xf32>
    affine.store %0, %x[] : memref<f32>
    %1 = affine.load %x[] : memref<f32>
    %2 = arith.mulf %k0_5_f32, %1 : f32
    %3 = affine.load %x[] : memref<f32>
    %4 = affine.load %x[] : memref<f32>
    %5 = arith.mulf %k0_044715_f32, %4 : f32
    %6 = affine.load %x[] : memref<f32>
    %7 = arith.mulf %5, %6 : f32
    %8 = affine.load %x[] : memref<f32>
    %9 = arith.mulf %7, %8 : f32
    %10 = arith.addf %3, %9 : f32
    %11 = arith.mulf %k0_79788_f32, %10 : f32
    %12 = math.tanh %11 : f32
    %13 = arith.addf %k1_f32, %12 : f32
    %14 = arith.mulf %2, %13 : f32
    affine.store %14, %Y[%i] : memref<100000xf32>
  }
  return
}
