routine_tests = files('convolution_test.c', 'product_test.c')
runtime_suites += {'routines': routine_tests + files('attention_test.c', 'harness.c', 'recurrent_test.c')}
suites += {'routines-wide': routine_tests + files('wide.c')}
