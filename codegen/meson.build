subdir('build')
subdir('kernel')

sources += files(
  'c_text.c',
  'entry/kernels.c',
  'entry/memory.c',
  'entry/offsets.c',
  'entry/plan_report.c',
  'entry/print_call.c',
  'entry/print_header.c',
  'entry/print_interface.c',
  'entry/print_sizes.c',
  'entry/print_steps.c',
  'entry/step_sizes.c',
  'entry/step_vm.c',
  'entry/steps.c',
  'generate.c',
  'layout.c',
  'target.c',
  'vm/alias.c',
  'vm/lower.c',
)

sources += files(
  'routine/attention.c',
  'routine/convolution.c',
  'routine/integer.c',
  'routine/narrow.c',
  'routine/planner.c',
  'routine/product.c',
  'routine/recurrent.c',
  'routine/routine_call.c',
  'routine/weights.c',
  'routine/winograd.c',
)
