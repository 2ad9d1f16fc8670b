suites += {'ops': files(
  'elementwise_test.c',
  'example.c',
  'image_test.c',
  'indexing_test.c',
  'movement_test.c',
  'onnx_support_test.c',
  'product_test.c',
  'quantized_test.c',
  'reduction_test.c',
  'sizes_test.c',
  'table_test.c',
)}
