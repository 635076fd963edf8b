// Contraction: one step of Viterbi decoding for a batch of sequences. Sizes are i32 arguments.
// scalars: 93 205
func.func @kernel(%n: i32, %s: i32, %score: memref<128x256xf32>, %move: memref<256x256xf32>, %emit: memref<128x256xf32>, %next: memref<128x256xf32>) {
  %k0 = arith.constant 0.0 : f32
  %N = arith.index_cast %n : i32 to index
  %S = arith.index_cast %s : i32 to index
  affine.for %b = 0 to %N {
    affine.for %j = 0 to %S {
      affine.store %k0, %next[%b, %j] : memref<128x256xf32>
      affine.for %i = 0 to %S {
        %0 = affine.load %next[%b, %j] : memref<128x256xf32>
        %1 = affine.load %score[%b, %i] : memref<128x256xf32>
        %2 = affine.load %move[%i, %j] : memref<256x256xf32>
        %3 = arith.mulf %1, %2 : f32
        %4 = arith.maximumf %0, %3 : f32
        affine.store %4, %next[%b, %j] : memref<128x256xf32>
      }
      %5 = affine.load %emit[%b, %j] : memref<128x256xf32>
      %6 = affine.load %next[%b, %j] : memref<128x256xf32>
      %7 = arith.mulf %6, %5 : f32
      affine.store %7, %next[%b, %j] : memref<128x256xf32>
    }
  }
  return
}
