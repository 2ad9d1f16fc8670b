project('ingot', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'optimization=2', 'debug=false'])

cc = meson.get_compiler('c')
root = include_directories('.')
add_project_arguments('-D_GNU_SOURCE', '-ffp-contract=off', '-Wshadow', '-Wstrict-prototypes',
  '-Wmissing-prototypes', '-Wno-missing-field-initializers',
  '-DINGOT_VERSION="@0@"'.format(meson.project_version()), language: 'c')

# Each folder adds to these.
sources = []
dependencies = [cc.find_library('m'), dependency('threads'), dependency('jansson')]

subdir('runtime')
subdir('ir')
subdir('frontend')
subdir('fuse')
subdir('codegen')
subdir('driver')

core = static_library('ingot_core', sources, include_directories: root, dependencies: dependencies,
  c_args: '-fno-semantic-interposition', pic: true)
core_dependency = declare_dependency(link_with: core, include_directories: root, dependencies: dependencies,
  link_args: '-Wl,--unresolved-symbols=ignore-all,-z,lazy,-z,dynamic-undefined-weak,--export-dynamic')

# The command holds the library, so that it starts quickly and can be copied alone.
command = executable('ingot', command_sources, dependencies: core_dependency, install: true)

subdir('tests')
