suites += {'bench': files('bench_test.c', 'report_test.c')}
