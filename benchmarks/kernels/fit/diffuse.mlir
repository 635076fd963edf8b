// Stencil: one step of diffusion with a rate for each cell, with run-time sizes.
// shapes: 613x477 613x477 613x477
func.func @kernel(%U: memref<?x?xf64>, %rate: memref<?x?xf64>, %V: memref<?x?xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %H = memref.dim %U, %c0 : memref<?x?xf64>
  %W = memref.dim %U, %c1 : memref<?x?xf64>
  affine.for %y = 1 to affine_map<()[H] -> (H - 1)>()[%H] {
    affine.for %x = 1 to affine_map<()[W] -> (W - 1)>()[%W] {
      %here = affine.load %U[%y, %x] : memref<?x?xf64>
      %north = affine.load %U[%y - 1, %x] : memref<?x?xf64>
      %south = affine.load %U[%y + 1, %x] : memref<?x?xf64>
      %west = affine.load %U[%y, %x - 1] : memref<?x?xf64>
      %east = affine.load %U[%y, %x + 1] : memref<?x?xf64>
      %r = affine.load %rate[%y, %x] : memref<?x?xf64>
      %0 = arith.addf %north, %south : f64
      %1 = arith.addf %west, %east : f64
      %2 = arith.addf %0, %1 : f64
      %3 = arith.subf %2, %here : f64
      %4 = arith.mulf %r, %3 : f64
      %5 = arith.addf %here, %4 : f64
      affine.store %5, %V[%y, %x] : memref<?x?xf64>
    }
  }
  return
}
