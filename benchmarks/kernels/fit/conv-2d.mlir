// Convolution: a 7x7 window over one channel, with run-time sizes.
// shapes: 263x341 7x7 257x335
func.func @kernel(%image: memref<?x?xf64>, %window: memref<?x?xf64>, %out: memref<?x?xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k0 = arith.constant 0.0 : f64
  %H = memref.dim %out, %c0 : memref<?x?xf64>
  %W = memref.dim %out, %c1 : memref<?x?xf64>
  %P = memref.dim %window, %c0 : memref<?x?xf64>
  %Q = memref.dim %window, %c1 : memref<?x?xf64>
  scf.for %y = %c0 to %H step %c1 {
    scf.for %x = %c0 to %W step %c1 {
      %sum = scf.for %p = %c0 to %P step %c1 iter_args(%sum_p = %k0) -> (f64) {
        %sum_1 = scf.for %q = %c0 to %Q step %c1 iter_args(%sum_q = %sum_p) -> (f64) {
          %0 = arith.addi %y, %p : index
          %1 = arith.addi %x, %q : index
          %2 = memref.load %image[%0, %1] : memref<?x?xf64>
          %3 = memref.load %window[%p, %q] : memref<?x?xf64>
          %4 = arith.mulf %2, %3 : f64
          %5 = arith.addf %sum_q, %4 : f64
          scf.yield %5 : f64
        }
        scf.yield %sum_1 : f64
      }
      memref.store %sum, %out[%y, %x] : memref<?x?xf64>
    }
  }
  return
}
