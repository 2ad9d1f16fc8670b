suites += {'kernel': files('schedule_test.c')}
