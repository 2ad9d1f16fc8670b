# Each folder is one Criterion executable: `meson test -C build NAME` builds and runs it.
#
# A folder adds to `suites`, as in: suites += {'relay': files('lexer_test.c')}
# Tests of runtime code add to `runtime_suites` instead. They are built and run once for each instruction set,
# as NAME-TARGET, with its flags and its archive, and skipped on a CPU that lacks it.
suites = {}
runtime_suites = {}
suite_link_arguments = {}

subdir('bench')

subdir('driver')

subdir('faults')

subdir('fuse')

subdir('fuzz')

subdir('integer')

subdir('ir')

subdir('kernel')

subdir('onnx')

subdir('ops')

subdir('passes')

subdir('random')

if has_python
  subdir('python')
endif

subdir('relay')

subdir('routines')

subdir('spans')

subdir('structure')

subdir('tensors')

subdir('vm')

test_arguments = ['-Wno-missing-prototypes', '-Wno-psabi', '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
  '-DBUILD_ROOT="@0@"'.format(meson.project_build_root())]
# Without these, Criterion passes a test that leaks or has undefined behaviour.
test_environment = {
  'ASAN_OPTIONS': 'abort_on_error=1:allocator_may_return_null=1',
  'UBSAN_OPTIONS': 'halt_on_error=1:abort_on_error=1:print_stacktrace=1',
}

support = static_library('test_support', 'support/scratch.c', 'support/trial.c',
  include_directories: root, dependencies: criterion,
  c_args: test_arguments, build_by_default: false)

foreach name, suite : suites
  program = executable('test_' + name, suite, c_args: test_arguments, build_by_default: false,
    link_args: suite_link_arguments.get(name, []), link_with: support, dependencies: [core_dependency, criterion])
  test(name, program, depends: [command, libingot], env: test_environment, timeout: 600)
endforeach

foreach target, flags : instruction_sets
  guard = static_library('require_' + target, 'support/require_cpu.c', include_directories: root,
    c_args: '-DREQUIRED_TARGET="@0@"'.format(target), build_by_default: false)
  foreach name, suite : runtime_suites
    program = executable('test_@0@-@1@'.format(name, target), suite, c_args: test_arguments + flags,
      link_whole: guard, link_with: runtime_libraries[target], dependencies: [core_dependency, criterion],
      build_by_default: false)
    test('@0@-@1@'.format(name, target), program, suite: 'runtime', env: test_environment,
      timeout: 600)
  endforeach
endforeach
