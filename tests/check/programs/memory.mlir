memref.global "private" constant @table : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>
memref.global "private" @counter : memref<i32> = dense<7>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c0_i32 = arith.constant 0 : i32
  %flat = memref.alloc(%c4) : memref<?xi32>
  %grid = memref.alloc() : memref<4x6xi32>
  scf.forall (%i, %j) in (%c4, 6) {
    %at = affine.apply affine_map<(i, j) -> (i * 10 + j)>(%i, %j)
    %value = arith.index_cast %at : index to i32
    memref.store %value, %grid[%i, %j] : memref<4x6xi32>
  }
  %table = memref.get_global @table : memref<2x3xi32>
  %window = memref.subview %grid[1, 1] [2, 3] [2, 2] : memref<4x6xi32> to memref<2x3xi32, strided<[12, 2], offset: 7>>
  memref.copy %table, %window : memref<2x3xi32> to memref<2x3xi32, strided<[12, 2], offset: 7>>
  %all = vector.transfer_read %grid[%c0, %c0], %c0_i32 {in_bounds = [true, true]} : memref<4x6xi32>, vector<4x6xi32>
  vector.print %all : vector<4x6xi32>

  %column = memref.subview %grid[0, %c1] [4, 1] [1, 1] : memref<4x6xi32> to memref<4xi32, strided<[6], offset: ?>>
  %base, %offset, %size, %stride = memref.extract_strided_metadata %column
    : memref<4xi32, strided<[6], offset: ?>> -> memref<i32>, index, index, index
  vector.print %offset : index
  vector.print %stride : index
  %first = memref.extract_aligned_pointer_as_index %grid : memref<4x6xi32> -> index
  %second = memref.extract_aligned_pointer_as_index %column : memref<4xi32, strided<[6], offset: ?>> -> index
  %distance = arith.subi %first, %second : index
  vector.print %distance : index
  %diagonal = memref.reinterpret_cast %base to offset: [%c1], sizes: [3], strides: [7]
    : memref<i32> to memref<3xi32, strided<[7], offset: ?>>
  %on_diagonal = memref.load %diagonal[%c2] : memref<3xi32, strided<[7], offset: ?>>
  vector.print %on_diagonal : i32
  %cube = memref.expand_shape %grid [[0], [1, 2]] output_shape [4, 2, 3] : memref<4x6xi32> into memref<4x2x3xi32>
  %in_cube = memref.load %cube[%c2, %c1, %c1] : memref<4x2x3xi32>
  vector.print %in_cube : i32
  %length = memref.dim %flat, %c0 : memref<?xi32>
  vector.print %length : index
  memref.dealloc %flat : memref<?xi32>

  %counter = memref.get_global @counter : memref<i32>
  %count = memref.alloca_scope -> (i32) {
    %bytes = memref.alloca() : memref<16xi8>
    %reals = memref.view %bytes[%c4][] : memref<16xi8> to memref<2xf32>
    %words = memref.view %bytes[%c0][%c4] : memref<16xi8> to memref<?xi32>
    %real = arith.constant -1.5 : f32
    memref.store %real, %reals[%c1] : memref<2xf32>
    %word = memref.load %words[%c2] : memref<?xi32>
    %old = memref.load %counter[] : memref<i32>
    %new = arith.addi %old, %word : i32
    memref.alloca_scope.return %new : i32
  }
  vector.print %count : i32

  %row = affine.vector_load %grid[2, 1] : memref<4x6xi32>, vector<3xi32>
  affine.vector_store %row, %grid[0, 3] : memref<4x6xi32>, vector<3xi32>
  vector.transfer_write %row, %grid[%c1, %c4] : vector<3xi32>, memref<4x6xi32>
  %edge = vector.transfer_read %grid[%c0, %c2], %count : memref<4x6xi32>, vector<3x5xi32>
  vector.print %edge : vector<3x5xi32>
  return
}
