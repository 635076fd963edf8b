// Two nests over run-time sizes: average each row's neighbours, then sum the columns.
// shapes: 200x300 200x300 300
func.func @smooth(%in: memref<?x?xf32>, %out: memref<?x?xf32>, %sums: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %half = arith.constant 0.5 : f32
  %zero = arith.constant 0.0 : f32
  %rows = memref.dim %in, %c0 : memref<?x?xf32>
  %columns = memref.dim %in, %c1 : memref<?x?xf32>
  scf.for %i = %c0 to %rows step %c1 {
    scf.for %j = %c1 to %columns step %c1 {
      %before = arith.subi %j, %c1 : index
      %left = memref.load %in[%i, %before] : memref<?x?xf32>
      %here = memref.load %in[%i, %j] : memref<?x?xf32>
      %both = arith.addf %left, %here : f32
      %mean = arith.mulf %both, %half : f32
      memref.store %mean, %out[%i, %j] : memref<?x?xf32>
    }
  }
  scf.for %j = %c0 to %columns step %c1 {
    %total = scf.for %i = %c0 to %rows step %c1 iter_args(%sum = %zero) -> (f32) {
      %value = memref.load %out[%i, %j] : memref<?x?xf32>
      %next = arith.addf %sum, %value : f32
      scf.yield %next : f32
    }
    memref.store %total, %sums[%j] : memref<?xf32>
  }
  return
}
