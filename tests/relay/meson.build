suites += {'relay': files(
  'functions_test.c',
  'inputs_test.c',
  'metadata_test.c',
  'print_test.c',
  'refusals_test.c',
  'support.c',
  'syntax_test.c',
)}
