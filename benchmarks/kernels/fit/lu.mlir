// Triangular: elimination in place without pivoting. The shift on the diagonal keeps the factors small.
func.func @kernel(%A: memref<293x293xf64>) {
  %k293 = arith.constant 293.0 : f64
  affine.for %k = 0 to 293 {
    %0 = affine.load %A[%k, %k] : memref<293x293xf64>
    %1 = arith.addf %0, %k293 : f64
    affine.store %1, %A[%k, %k] : memref<293x293xf64>
    affine.for %i = affine_map<(k) -> (k + 1)>(%k) to 293 {
      %2 = affine.load %A[%k, %k] : memref<293x293xf64>
      %3 = affine.load %A[%i, %k] : memref<293x293xf64>
      %4 = arith.divf %3, %2 : f64
      affine.store %4, %A[%i, %k] : memref<293x293xf64>
      affine.for %j = affine_map<(k) -> (k + 1)>(%k) to 293 {
        %5 = affine.load %A[%i, %k] : memref<293x293xf64>
        %6 = affine.load %A[%k, %j] : memref<293x293xf64>
        %7 = arith.mulf %5, %6 : f64
        %8 = affine.load %A[%i, %j] : memref<293x293xf64>
        %9 = arith.subf %8, %7 : f64
        affine.store %9, %A[%i, %j] : memref<293x293xf64>
      }
    }
  }
  return
}
