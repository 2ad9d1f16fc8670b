sources += files('print.c', 'sizes.c', 'spelling.c')
