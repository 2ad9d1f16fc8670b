suites += {'vm': files(
  'alias_test.c',
  'control_test.c',
  'deploy_test.c',
  'dialect_test.c',
  'observe_test.c',
  'offsets_test.c',
  'plan_test.c',
  'programs.c',
  'tensors_test.c',
)}
