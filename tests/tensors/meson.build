suites += {'tensors': files('damage_test.c', 'numpy_test.c')}
