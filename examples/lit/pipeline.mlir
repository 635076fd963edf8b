// eqloop between two mlir-opt calls: linalg to loops, loops to vectors, and on to the LLVM dialect.

// REQUIRES: filecheck, mlir-opt
// RUN: %mlir-opt %s --convert-linalg-to-affine-loops \
// RUN:   | eqloop opt --target avx2 \
// RUN:   | %mlir-opt --lower-affine --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts \
// RUN:   | %FileCheck %s

// CHECK-LABEL: llvm.func @matmul
// CHECK:         llvm.fmul {{.*}} : vector<8xf32>
func.func @matmul(%A: memref<64x32xf32>, %B: memref<32x48xf32>, %C: memref<64x48xf32>) {
  linalg.matmul ins(%A, %B : memref<64x32xf32>, memref<32x48xf32>) outs(%C : memref<64x48xf32>)
  return
}
