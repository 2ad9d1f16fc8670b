suites += {'bench': files('bench_test.c')}
