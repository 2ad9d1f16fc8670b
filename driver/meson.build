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
  'profile.c',
  'roofline.c',
  'show.c',
  'tensors.c',
  'write.c',
)

foreach name, flags : all_instruction_sets
  dependencies += declare_dependency(link_with: static_library('probe_' + name, 'probe.c',
    include_directories: root, c_args: flags + ['-DPROBE=probe_' + name.underscorify()],
    override_options: runtime_options, pic: true))
endforeach

command_sources = files(
  'command/arguments.c',
  'command/bench/bench.c',
  'command/bench/chart.c',
  'command/bench/figures.c',
  'command/bench/json.c',
  'command/bench/measure.c',
  'command/bench/sizes.c',
  'command/bench/text.c',
  'command/main.c',
  'command/options.c',
  'command/summary.c',
)
