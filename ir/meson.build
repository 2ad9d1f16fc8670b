sources += files(
  'arithmetic.c',
  'evaluate.c',
  'interpret.c',
  'interpret_vm.c',
  'sort.c',
  'record.c',
  'support/context.c',
  'support/file.c',
  'support/list.c',
  'support/map.c',
  'support/writer.c',
)
subdir('ops')
