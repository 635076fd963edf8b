// Calls: a dense layer whose activation has a while loop, and so stays a call.
func.func @kernel(%x: memref<128x300xf32>, %w: memref<300x256xf32>, %y: memref<128x256xf32>) {
  %zero = arith.constant 0.0 : f32
  %three = arith.constant 3 : i32
  affine.for %i = 0 to 128 {
    affine.for %j = 0 to 256 {
      %sum = affine.for %k = 0 to 300 iter_args(%s = %zero) -> f32 {
        %p = affine.load %x[%i, %k] : memref<128x300xf32>
        %q = affine.load %w[%k, %j] : memref<300x256xf32>
        %product = arith.mulf %p, %q : f32
        %t = arith.addf %s, %product : f32
        affine.yield %t : f32
      }
      %small = func.call @shrink(%sum) : (f32) -> f32
      %cube = math.fpowi %small, %three : f32, i32
      %result = math.exp %cube : f32
      affine.store %result, %y[%i, %j] : memref<128x256xf32>
    }
  }
  return
}
func.func private @shrink(%x: f32) -> f32 {
  %limit = arith.constant 1.0 : f32
  %factor = arith.constant 0.01 : f32
  %r = scf.while (%v = %x) : (f32) -> f32 {
    %large = arith.cmpf ogt, %v, %limit : f32
    scf.condition(%large) %v : f32
  } do {
  ^bb0(%v: f32):
    %smaller = arith.mulf %v, %factor : f32
    scf.yield %smaller : f32
  }
  return %r : f32
}
