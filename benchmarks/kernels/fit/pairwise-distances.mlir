// Contraction: the Euclidean distance from each point to each centre, whose coordinates are stored by axis.
func.func @kernel(%points: memref<1021x27xf32>, %centres: memref<27x150xf32>, %D: memref<1021x150xf32>) {
  %k0 = arith.constant 0.0 : f32
  affine.for %p = 0 to 1021 {
    affine.for %c = 0 to 150 {
      %sum = affine.for %x = 0 to 27 iter_args(%sum_x = %k0) -> (f32) {
        %0 = affine.load %points[%p, %x] : memref<1021x27xf32>
        %1 = affine.load %centres[%x, %c] : memref<27x150xf32>
        %gap = arith.subf %0, %1 : f32
        %2 = arith.mulf %gap, %gap : f32
        %3 = arith.addf %sum_x, %2 : f32
        affine.yield %3 : f32
      }
      %4 = math.sqrt %sum : f32
      affine.store %4, %D[%p, %c] : memref<1021x150xf32>
    }
  }
  return
}
