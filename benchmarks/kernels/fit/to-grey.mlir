// Elementwise: interleaved red, green and blue to one brightness.
func.func @kernel(%image: memref<431x517x3xf32>, %grey: memref<431x517xf32>) {
  %k_red = arith.constant 0.25 : f32
  %k_green = arith.constant 0.625 : f32
  %k_blue = arith.constant 0.125 : f32
  affine.for %y = 0 to 431 {
    affine.for %x = 0 to 517 {
      %red = affine.load %image[%y, %x, 0] : memref<431x517x3xf32>
      %green = affine.load %image[%y, %x, 1] : memref<431x517x3xf32>
      %blue = affine.load %image[%y, %x, 2] : memref<431x517x3xf32>
      %0 = arith.mulf %red, %k_red : f32
      %1 = arith.mulf %green, %k_green : f32
      %2 = arith.mulf %blue, %k_blue : f32
      %3 = arith.addf %0, %1 : f32
      %4 = arith.addf %3, %2 : f32
      affine.store %4, %grey[%y, %x] : memref<431x517xf32>
    }
  }
  return
}
