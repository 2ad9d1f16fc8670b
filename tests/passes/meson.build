suites += {'passes': files('fold_test.c', 'interpret_test.c', 'rewrite_test.c', '../fuse/trial.c')}
