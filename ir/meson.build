sources += files(
  'support/context.c',
  'support/file.c',
  'support/list.c',
  'support/map.c',
  'support/writer.c',
)
