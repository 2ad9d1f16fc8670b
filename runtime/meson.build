# The runtime is built once for each instruction set. The compiler embeds those archives, and the sources too,
# with every header that they or kernel.h include.

# Each file becomes one member of an archive, and libtcc links members whole, so keep them fine-grained.
runtime_sources = files(
  'sort.c',
  'transpose.c',
  'span/strip/activations.c',
  'span/strip/arithmetic.c',
  'span/strip/blocks.c',
  'span/strip/conditions.c',
  'span/strip/doubles.c',
  'span/strip/error_function.c',
  'span/strip/exponentials.c',
  'span/strip/float_casts.c',
  'span/strip/float_totals.c',
  'span/strip/frame.c',
  'span/strip/indexed.c',
  'span/strip/integer_casts.c',
  'span/strip/integers16.c',
  'span/strip/integers32.c',
  'span/strip/integers64.c',
  'span/strip/integers8.c',
  'span/strip/logarithms.c',
  'span/strip/move.c',
  'span/strip/ordered.c',
  'span/strip/other_totals.c',
  'span/strip/quotients.c',
  'span/strip/scalars.c',
  'span/strip/stream.c',
  'span/strip/trigonometry.c',
  'integer/depthwise.c',
  'integer/finish.c',
  'integer/multiply.c',
  'integer/stage.c',
  'integer/tasks.c',
  'routine/attention.c',
  'routine/convolution.c',
  'routine/dots.c',
  'routine/lanes.c',
  'routine/panel.c',
  'routine/product.c',
  'routine/recurrent.c',
  'routine/row_product.c',
  'routine/sliding.c',
  'routine/strassen.c',
  'routine/tiles.c',
  'routine/transforms.c',
  'routine/widen.c',
  'routine/winograd.c',
)

# These run before the CPU has been checked, so they are built for the baseline instruction set.
runtime_baseline_sources = files(
  'cpu.c',
  'model.c',
  'model_message.c',
  'model_tensors.c',
  'pool.c',
  'weights_file.c',
)

# Keep these in step with codegen/target.c.
if host_machine.cpu_family() == 'x86_64'
  instruction_sets = {
    'x86-64': ['-march=x86-64'],
    'x86-64-v3': ['-march=x86-64-v3'],
    'x86-64-v4': ['-march=x86-64-v4', '-mprefer-vector-width=512'],
  }
elif host_machine.cpu_family() == 'aarch64'
  instruction_sets = {'aarch64': []}
else
  error('Ingot builds on x86-64 and AArch64')
endif

all_instruction_sets = instruction_sets
if get_option('runtimes') != []
  chosen = {}
  foreach name : get_option('runtimes')
    chosen += {name: instruction_sets[name]}
  endforeach
  instruction_sets = chosen
endif

# Whatever the build type, this code must be fast, and must need nothing but libc and libm.
runtime_options = ['b_sanitize=none', 'b_coverage=false', 'b_lto=false', 'optimization=2', 'debug=false']
runtime_arguments = ['-fno-math-errno', '-fno-trapping-math', '-fno-semantic-interposition',
  '-fno-stack-protector', '-fno-asynchronous-unwind-tables', '-fno-sanitize=all']

runtime_baseline = static_library('runtime_baseline', runtime_baseline_sources, include_directories: root,
  c_args: runtime_arguments, override_options: runtime_options, pic: true)

runtime_libraries = {}
runtime_archives = []
foreach name, flags : instruction_sets
  library = static_library('runtime_' + name, runtime_sources, include_directories: root,
    objects: runtime_baseline.extract_all_objects(recursive: false),
    c_args: runtime_arguments + flags, override_options: runtime_options, pic: true)
  runtime_libraries += {name: library}
  # Meson's own archives are thin: they name their members and do not hold them.
  runtime_archives += custom_target(output: name + '.a', input: library.extract_all_objects(recursive: true),
    command: ['sh', '-c', 'rm -f "$1" && "$0" qcsD "$@"', find_program('ar'), '@OUTPUT@', '@INPUT@'])
endforeach

sources += files('cpu.c', 'pool.c')
precompiled = custom_target(output: 'precompiled.i', input: 'span/precompiled.h', depfile: 'precompiled.d',
  command: [cc.cmd_array(), '-E', '-P', '-D__TINYC__', '-I' + meson.project_source_root(),
    '-MD', '-MQ', '@OUTPUT@', '-MF', '@DEPFILE@', '-imacros', files('span/catalogue.h'), '@INPUT@', '-o', '@OUTPUT@'])

sources += custom_target(output: 'embedded.c', depfile: 'embedded.d',
  input: [runtime_archives, precompiled, runtime_baseline_sources, runtime_sources, files('freestanding.h')],
  command: [find_program('../scripts/embed.py'), meson.project_source_root(), '@OUTPUT@', '@DEPFILE@', '@INPUT@'])
