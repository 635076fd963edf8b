// A filter of 32 taps, whose products come from a multiplier of the user's own dialect.
func.func @filter(%x: memref<287xi32>, %h: memref<32xi32>, %y: memref<256xi32>) {
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to 256 {
    %total = affine.for %k = 0 to 32 iter_args(%sum = %zero) -> (i32) {
      %sample = affine.load %x[%i + %k] : memref<287xi32>
      %tap = affine.load %h[%k] : memref<32xi32>
      %product = "dsp.mul"(%sample, %tap) : (i32, i32) -> i32
      %next = arith.addi %sum, %product : i32
      affine.yield %next : i32
    } {hls.label = "taps"}
    affine.store %total, %y[%i] : memref<256xi32>
  }
  return
}
