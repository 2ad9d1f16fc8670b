routine_tests = files('convolution_test.c', 'product_test.c')
runtime_suites += {'routines': routine_tests + files('harness.c')}
suites += {'routines-wide': routine_tests + files('wide.c')}
