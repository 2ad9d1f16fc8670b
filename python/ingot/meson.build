# meson-python names the interpreter of a wheel, whatever is asked for here.
python = import('python').find_installation(get_option('wheel') ? 'python3' : get_option('python'), pure: false)
numpy_include = run_command(python, '-c', 'import numpy; print(numpy.get_include())', check: true).stdout().strip()

# Like the command, the extension holds its own copy of the library.
python_package = [python.extension_module('_native',
  files('../native/array.c', '../native/build.c', '../native/error.c', '../native/module.c', '../native/runner.c',
    '../native/view.c'),
  c_args: ['-isystem', numpy_include], link_args: '-Wl,--exclude-libs,ALL',
  dependencies: [core_dependency, python.dependency(include_type: 'system')],
  install: get_option('wheel'), install_tag: 'python-runtime', subdir: 'ingot')]

# With these copies, the package can be imported from the build's folder python/.
foreach name : ['__init__.py', '_native.pyi', '_recipe.py', 'backend.py', 'errors.py', 'model.py', 'py.typed',
                'session.py']
  python_package += import('fs').copyfile(name)
  if get_option('wheel')
    python.install_sources(name, subdir: 'ingot')
  endif
endforeach
