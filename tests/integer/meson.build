runtime_suites += {'integer-routine': files('routine_test.c')}
suites += {'integer-emulated': files('emulated.c'), 'integer': files('model_test.c')}
