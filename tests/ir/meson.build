suites += {'ir': files('index_test.c')}
