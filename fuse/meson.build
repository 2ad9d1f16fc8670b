sources += files(
  'chain.c',
  'dot.c',
  'full.c',
  'function.c',
  'fuse.c',
  'group.c',
  'network.c',
  'relay.c',
  'report.c',
  'role.c',
  'signature.c',
  'wide.c',
)
