func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %seven = arith.constant 7 : i32
  %grid = tensor.generate %c3 {
  ^bb0(%i: index, %j: index):
    %at = affine.apply affine_map<(i, j) -> (i * 10 + j)>(%i, %j)
    %value = arith.index_cast %at : index to i32
    tensor.yield %value : i32
  } : tensor<?x4xi32>
  %column = tensor.extract_slice %grid[0, %c1] [3, 1] [1, 1] : tensor<?x4xi32> to tensor<3xi32>
  %sevens = tensor.splat %seven : tensor<3xi32>
  %product = arith.muli %column, %sevens : tensor<3xi32>
  %patched = tensor.insert_slice %product into %grid[2, 1] [1, 3] [1, 1] : tensor<3xi32> into tensor<?x4xi32>
  %marked = tensor.insert %seven into %patched[%c0, %c0] : tensor<?x4xi32>
  %shared = scf.forall (%i) = (0) to (4) step (2) shared_outs(%out = %marked) -> (tensor<?x4xi32>) {
    %one = tensor.from_elements %seven : tensor<1x1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %one into %out[1, %i] [1, 1] [1, 1] : tensor<1x1xi32> into tensor<?x4xi32>
    }
  }
  %flat = tensor.collapse_shape %shared [[0, 1]] : tensor<?x4xi32> into tensor<?xi32>
  %count = tensor.dim %flat, %c0 : tensor<?xi32>
  scf.for %i = %c0 to %count step %c1 {
    %value = tensor.extract %flat[%i] : tensor<?xi32>
    vector.print %value : i32
  }
  %unchanged = tensor.extract %grid[%c0, %c0] : tensor<?x4xi32>
  vector.print %unchanged : i32
  return
}
