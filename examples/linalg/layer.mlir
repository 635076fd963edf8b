// out = max(x * weights + bias, 0), as a tensor compiler has it.
#all = affine_map<(row, column) -> (row, column)>
#columns = affine_map<(row, column) -> (column)>
func.func @layer(%x: tensor<256x512xf32>, %weights: tensor<512x384xf32>, %bias: tensor<384xf32>,
                 %out: memref<256x384xf32>) {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<256x384xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<256x384xf32>) -> tensor<256x384xf32>
  %product = linalg.matmul ins(%x, %weights : tensor<256x512xf32>, tensor<512x384xf32>)
                           outs(%zeros : tensor<256x384xf32>) -> tensor<256x384xf32>
  %room = bufferization.to_tensor %out restrict writable : memref<256x384xf32> to tensor<256x384xf32>
  %result = linalg.generic {indexing_maps = [#all, #columns, #all], iterator_types = ["parallel", "parallel"]}
      ins(%product, %bias : tensor<256x384xf32>, tensor<384xf32>) outs(%room : tensor<256x384xf32>) {
  ^bb0(%p: f32, %b: f32, %unused: f32):
    %sum = arith.addf %p, %b : f32
    %clipped = arith.maximumf %sum, %zero : f32
    linalg.yield %clipped : f32
  } -> tensor<256x384xf32>
  bufferization.materialize_in_destination %result in writable %out : (tensor<256x384xf32>, memref<256x384xf32>) -> ()
  return
}
