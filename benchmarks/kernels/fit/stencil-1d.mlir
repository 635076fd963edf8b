// Stencil: five-point smoothing back and forth between two signals of run-time length.
// shapes: 30011 30011
func.func @kernel(%a: memref<?xf32>, %b: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c40 = arith.constant 40 : index
  %k0_125 = arith.constant 0.125 : f32
  %k0_25 = arith.constant 0.25 : f32
  %N = memref.dim %a, %c0 : memref<?xf32>
  scf.for %t = %c0 to %c40 step %c1 {
    %0 = arith.subi %N, %c2 : index
    scf.for %i = %c2 to %0 step %c1 {
      %1 = arith.subi %i, %c2 : index
      %2 = memref.load %a[%1] : memref<?xf32>
      %3 = arith.addi %i, %c2 : index
      %4 = memref.load %a[%3] : memref<?xf32>
      %5 = arith.addf %2, %4 : f32
      %6 = arith.mulf %5, %k0_125 : f32
      %7 = arith.subi %i, %c1 : index
      %8 = memref.load %a[%7] : memref<?xf32>
      %9 = memref.load %a[%i] : memref<?xf32>
      %10 = arith.addf %8, %9 : f32
      %11 = arith.addi %i, %c1 : index
      %12 = memref.load %a[%11] : memref<?xf32>
      %13 = arith.addf %10, %12 : f32
      %14 = arith.mulf %13, %k0_25 : f32
      %15 = arith.addf %6, %14 : f32
      memref.store %15, %b[%i] : memref<?xf32>
    }
    %16 = arith.subi %N, %c2 : index
    scf.for %i = %c2 to %16 step %c1 {
      %17 = arith.subi %i, %c2 : index
      %18 = memref.load %b[%17] : memref<?xf32>
      %19 = arith.addi %i, %c2 : index
      %20 = memref.load %b[%19] : memref<?xf32>
      %21 = arith.addf %18, %20 : f32
      %22 = arith.mulf %21, %k0_125 : f32
      %23 = arith.subi %i, %c1 : index
      %24 = memref.load %b[%23] : memref<?xf32>
      %25 = memref.load %b[%i] : memref<?xf32>
      %26 = arith.addf %24, %25 : f32
      %27 = arith.addi %i, %c1 : index
      %28 = memref.load %b[%27] : memref<?xf32>
      %29 = arith.addf %26, %28 : f32
      %30 = arith.mulf %29, %k0_25 : f32
      %31 = arith.addf %22, %30 : f32
      memref.store %31, %a[%i] : memref<?xf32>
    }
  }
  return
}
