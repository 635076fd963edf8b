// Fill each row, then add to it: two loops named %j inside one %i.
func.func @rows(%A: memref<64x64xf32>, %x: f32) {
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 64 {
      affine.store %x, %A[%i, %j] : memref<64x64xf32>
    }
    affine.for %j = 0 to 64 {
      %old = affine.load %A[%i, %j] : memref<64x64xf32>
      %new = arith.addf %old, %x : f32
      affine.store %new, %A[%i, %j] : memref<64x64xf32>
    }
  }
  return
}
