sources += files(
  'support/context.c',
  'support/list.c',
  'support/map.c',
  'support/writer.c',
)
