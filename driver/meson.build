dependencies += dependency('libffi')
sources += files(
  'check.c',
  'evaluate.c',
  'guard.c',
  'inputs.c',
  'job.c',
  'kernels.c',
  'model.c',
  'module.c',
  'name.c',
  'show.c',
  'tensors.c',
  'write.c',
)

command_sources = files(
  'command/arguments.c',
  'command/main.c',
  'command/options.c',
  'command/summary.c',
)
