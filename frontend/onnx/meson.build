onnx_schema = custom_target('onnx_schema',
  input: 'schema.proto',
  output: ['schema.pb-c.c', 'schema.pb-c.h'],
  command: [find_program('protoc-c'), '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'])

dependencies += declare_dependency(sources: onnx_schema[1], dependencies: dependency('libprotobuf-c'))
sources += onnx_schema[0]
sources += files(
  'container.c',
  'emit.c',
  'fold.c',
  'importer.c',
  'loop.c',
  'model.c',
  'operands.c',
  'outcome.c',
  'read.c',
  'rows.c',
  'rows/activation.c',
  'rows/arithmetic.c',
  'rows/control.c',
  'rows/creation.c',
  'rows/indexing.c',
  'rows/movement.c',
  'rows/normalization.c',
  'rows/product.c',
  'rows/reduction.c',
  'rows/resize.c',
  'rows/sequence.c',
  'rows/shape.c',
  'rows/window.c',
  'weights.c',
  'wire.c',
)
