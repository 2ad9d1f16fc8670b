suites += {'fuse': files('emitted_test.c', 'full_test.c', 'limit_test.c', 'random_program.c', 'relay_test.c',
  'report_test.c', 'trial.c')}
