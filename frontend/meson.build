sources += files('inputs.c')
subdir('tensors')
