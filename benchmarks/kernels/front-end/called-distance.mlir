// Calls: the innermost statement is a function of its own.
func.func @kernel(%A: memref<200x220xf32>, %B: memref<220x240xf32>, %O: memref<200x240xf32>) {
  affine.for %i = 0 to 200 {
    affine.for %j = 0 to 240 {
      affine.for %k = 0 to 220 {
        %0 = affine.load %O[%i, %j] : memref<200x240xf32>
        %1 = affine.load %A[%i, %k] : memref<200x220xf32>
        %2 = affine.load %B[%k, %j] : memref<220x240xf32>
        %3 = func.call @step(%0, %1, %2) : (f32, f32, f32) -> f32
        affine.store %3, %O[%i, %j] : memref<200x240xf32>
      }
    }
  }
  return
}
func.func private @step(%a: f32, %b: f32, %c: f32) -> f32 {
  %d = arith.subf %b, %c : f32
  %e = math.absf %d : f32
  %s = arith.addf %a, %e : f32
  return %s : f32
}
