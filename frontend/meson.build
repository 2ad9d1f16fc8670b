sources += files('inputs.c')
subdir('tensors')
subdir('relay')
subdir('onnx')
