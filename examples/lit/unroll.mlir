// eqloop keeps comments, so grep takes them out. Otherwise each check would match itself.

// REQUIRES: filecheck
// RUN: eqloop opt %s --split-input-file --unroll-factor 2 2> %t.remarks | grep -v '^ *//' | %FileCheck %s
// RUN: %FileCheck %s --check-prefix=REMARK < %t.remarks

// CHECK-LABEL: func.func @odd_count
// CHECK:         affine.for %{{.*}} = 0 to 6 step 2 {
// CHECK-COUNT-2:   affine.store
// CHECK-NEXT:    }
// CHECK-NEXT:    affine.store %x, %m
func.func @odd_count(%m: memref<7xf32>, %x: f32) {
  affine.for %i = 0 to 7 {
    affine.store %x, %m[%i] : memref<7xf32>
  }
  return
}

// -----

// CHECK-LABEL: func.func @mapped
// CHECK:         affine.for %i = 0 to 8 {
func.func @mapped(%m: memref<8xf32>, %x: f32) {
  // REMARK: unroll.mlir:[[@LINE+1]]:3: remark: loop left alone: its 'mapping' attribute
  affine.for %i = 0 to 8 {
    affine.store %x, %m[%i] : memref<8xf32>
  } {mapping = [#gpu.thread<x>]}
  return
}
