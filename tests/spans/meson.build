runtime_suites += {'spans': files('accuracy_test.c', 'registers_test.c', 'scalar_test.c', 'strips_test.c')}
