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
core_dependency = declare_dependency(link_with: core, include_directories: root, dependencies: dependencies)

libingot = shared_library('ingot', link_whole: core, dependencies: dependencies,
  link_args: '-Wl,--version-script=' + meson.project_source_root() / 'driver/ingot.map',
  link_depends: 'driver/ingot.map', version: meson.project_version(), soversion: 0, install: true)

# The command holds its own copy of the library, so that it starts quickly and can be moved alone.
command = executable('ingot', command_sources, dependencies: core_dependency, install: true,
  install_tag: 'command')

install_headers('include/ingot.h')
install_man('docs/ingot.1')
install_data('LICENSE', install_dir: get_option('datadir') / 'doc/ingot')
import('pkgconfig').generate(name: 'ingot', description: 'A compiler for tensor programs in Relay text and ONNX',
  libraries: ['-L${libdir}', '-lingot'])

has_python = get_option('wheel') or get_option('python') != ''
if has_python
  subdir('python/ingot')
endif

criterion = dependency('criterion', required: get_option('tests'))
if criterion.found()
  subdir('tests')
endif
