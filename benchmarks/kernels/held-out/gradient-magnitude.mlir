// Stencil: the length of the Sobel gradient, with run-time sizes.
// shapes: 540x960 540x960
func.func @kernel(%A: memref<?x?xf32>, %G: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k2 = arith.constant 2.0 : f32
  %H = memref.dim %A, %c0 : memref<?x?xf32>
  %W = memref.dim %A, %c1 : memref<?x?xf32>
  affine.for %y = 1 to affine_map<()[H] -> (H - 1)>()[%H] {
    affine.for %x = 1 to affine_map<()[W] -> (W - 1)>()[%W] {
      %0 = affine.load %A[%y - 1, %x + 1] : memref<?x?xf32>
      %1 = affine.load %A[%y - 1, %x - 1] : memref<?x?xf32>
      %2 = arith.subf %0, %1 : f32
      %3 = affine.load %A[%y, %x + 1] : memref<?x?xf32>
      %4 = affine.load %A[%y, %x - 1] : memref<?x?xf32>
      %5 = arith.subf %3, %4 : f32
      %6 = arith.mulf %5, %k2 : f32
      %7 = arith.addf %2, %6 : f32
      %8 = affine.load %A[%y + 1, %x + 1] : memref<?x?xf32>
      %9 = arith.addf %7, %8 : f32
      %10 = affine.load %A[%y + 1, %x - 1] : memref<?x?xf32>
      %11 = arith.subf %9, %10 : f32
      %12 = affine.load %A[%y + 1, %x - 1] : memref<?x?xf32>
      %13 = affine.load %A[%y - 1, %x - 1] : memref<?x?xf32>
      %14 = arith.subf %12, %13 : f32
      %15 = affine.load %A[%y + 1, %x] : memref<?x?xf32>
      %16 = affine.load %A[%y - 1, %x] : memref<?x?xf32>
      %17 = arith.subf %15, %16 : f32
      %18 = arith.mulf %17, %k2 : f32
      %19 = arith.addf %14, %18 : f32
      %20 = affine.load %A[%y + 1, %x + 1] : memref<?x?xf32>
      %21 = arith.addf %19, %20 : f32
      %22 = affine.load %A[%y - 1, %x + 1] : memref<?x?xf32>
      %23 = arith.subf %21, %22 : f32
      %24 = arith.mulf %11, %11 : f32
      %25 = arith.mulf %23, %23 : f32
      %26 = arith.addf %24, %25 : f32
      %27 = math.sqrt %26 : f32
      affine.store %27, %G[%y, %x] : memref<?x?xf32>
    }
  }
  return
}
