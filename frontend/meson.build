sources += files('inputs.c')
