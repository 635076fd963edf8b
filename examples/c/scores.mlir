// void scores(int rows, int columns, const float *table, const float *weights, float *out) {
//   for (int i = 0; i < rows; i++) {
//     float sum = 0;
//     for (int j = 0; j < columns; j++) sum += table[i * columns + j] * weights[j];
//     out[i] = sum;
//   }
// }
func.func @scores(%rows: i32, %columns: i32, %table: memref<?xf32>, %weights: memref<?xf32>, %out: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %sum = memref.alloca() : memref<f32>
  %m = arith.index_cast %rows : i32 to index
  %n = arith.index_cast %columns : i32 to index
  scf.for %i = %c0 to %m step %c1 {
    %row = arith.index_cast %i : index to i32
    memref.store %zero, %sum[] : memref<f32>
    scf.for %j = %c0 to %n step %c1 {
      %column = arith.index_cast %j : index to i32
      %start = arith.muli %row, %columns : i32
      %offset = arith.addi %start, %column : i32
      %at = arith.index_cast %offset : i32 to index
      %entry = memref.load %table[%at] : memref<?xf32>
      %weight = memref.load %weights[%j] : memref<?xf32>
      %term = arith.mulf %entry, %weight : f32
      %before = memref.load %sum[] : memref<f32>
      %after = arith.addf %before, %term : f32
      memref.store %after, %sum[] : memref<f32>
    }
    %total = memref.load %sum[] : memref<f32>
    memref.store %total, %out[%i] : memref<?xf32>
  }
  return
}
