// Normalisation: each row to zero mean and unit variance, then scaled and shifted.
func.func @kernel(%X: memref<515x384xf32>, %gain: memref<384xf32>, %bias: memref<384xf32>, %Y: memref<515x384xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c384 = arith.constant 384 : index
  %c515 = arith.constant 515 : index
  %k0 = arith.constant 0.0 : f32
  %k0_001 = arith.constant 0.001 : f32
  %k1 = arith.constant 1.0 : f32
  %k384 = arith.constant 384.0 : f32
  scf.for %i = %c0 to %c515 step %c1 {
    %sum = scf.for %j = %c0 to %c384 step %c1 iter_args(%sum_j = %k0) -> (f32) {
      %0 = memref.load %X[%i, %j] : memref<515x384xf32>
      %1 = arith.addf %sum_j, %0 : f32
      scf.yield %1 : f32
    }
    %mean = arith.divf %sum, %k384 : f32
    %squares = scf.for %j = %c0 to %c384 step %c1 iter_args(%squares_j = %k0) -> (f32) {
      %2 = memref.load %X[%i, %j] : memref<515x384xf32>
      %gap = arith.subf %2, %mean : f32
      %3 = arith.mulf %gap, %gap : f32
      %4 = arith.addf %squares_j, %3 : f32
      scf.yield %4 : f32
    }
    %5 = arith.divf %squares, %k384 : f32
    %6 = arith.addf %5, %k0_001 : f32
    %7 = math.sqrt %6 : f32
    %scale = arith.divf %k1, %7 : f32
    scf.for %j = %c0 to %c384 step %c1 {
      %8 = memref.load %X[%i, %j] : memref<515x384xf32>
      %9 = arith.subf %8, %mean : f32
      %10 = arith.mulf %9, %scale : f32
      %11 = memref.load %gain[%j] : memref<384xf32>
      %12 = arith.mulf %10, %11 : f32
      %13 = memref.load %bias[%j] : memref<384xf32>
      %14 = arith.addf %12, %13 : f32
      memref.store %14, %Y[%i, %j] : memref<515x384xf32>
    }
  }
  return
}
