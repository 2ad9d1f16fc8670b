suites += {'kernel': files('bands_test.c', 'schedule_test.c')}
