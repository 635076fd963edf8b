// Two nests, of which the first feeds the second.
func.func @chain(%in: memref<?xf32>, %squares: memref<?xf32>, %out: memref<?xf32>, %n: index) {
  affine.for %i = 0 to %n {
    %x = affine.load %in[%i] : memref<?xf32>
    %square = arith.mulf %x, %x : f32
    affine.store %square, %squares[%i] : memref<?xf32>
  }
  affine.for %i = 0 to %n {
    %x = affine.load %in[%i] : memref<?xf32>
    %square = affine.load %squares[%i] : memref<?xf32>
    %sum = arith.addf %square, %x : f32
    affine.store %sum, %out[%i] : memref<?xf32>
  }
  return
}
