suites += {'fuse': files('full_test.c', 'limit_test.c', 'relay_test.c', 'report_test.c', 'trial.c')}
