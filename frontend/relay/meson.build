sources += files(
  'annotations.c',
  'calls.c',
  'expressions.c',
  'forms.c',
  'metadata.c',
  'operators.c',
  'parser.c',
  'read.c',
  'scanner.c',
  'scope.c',
)
