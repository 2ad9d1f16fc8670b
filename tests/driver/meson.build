suites += {'driver': files('artefact_test.c', 'command_test.c', 'fault_test.c', 'library_test.c', 'pool_test.c')}
