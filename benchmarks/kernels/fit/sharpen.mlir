// Stencil: sharpens an image with its four diagonal neighbours, back and forth between two buffers.
func.func @kernel(%P: memref<610x730xf32>, %Q: memref<610x730xf32>) {
  %gain = arith.constant 1.5 : f32
  %share = arith.constant 0.125 : f32
  affine.for %pass = 0 to 4 {
    affine.for %y = 1 to 609 {
      affine.for %x = 1 to 729 {
        %0 = affine.load %P[%y - 1, %x - 1] : memref<610x730xf32>
        %1 = affine.load %P[%y - 1, %x + 1] : memref<610x730xf32>
        %2 = affine.load %P[%y + 1, %x - 1] : memref<610x730xf32>
        %3 = affine.load %P[%y + 1, %x + 1] : memref<610x730xf32>
        %4 = affine.load %P[%y, %x] : memref<610x730xf32>
        %above = arith.addf %0, %1 : f32
        %below = arith.addf %2, %3 : f32
        %around = arith.addf %above, %below : f32
        %blur = arith.mulf %around, %share : f32
        %centre = arith.mulf %4, %gain : f32
        %5 = arith.subf %centre, %blur : f32
        affine.store %5, %Q[%y, %x] : memref<610x730xf32>
      }
    }
    affine.for %y = 1 to 609 {
      affine.for %x = 1 to 729 {
        %6 = affine.load %Q[%y - 1, %x] : memref<610x730xf32>
        %7 = affine.load %Q[%y + 1, %x] : memref<610x730xf32>
        %8 = arith.addf %6, %7 : f32
        %9 = arith.mulf %8, %share : f32
        affine.store %9, %P[%y, %x] : memref<610x730xf32>
      }
    }
  }
  return
}
