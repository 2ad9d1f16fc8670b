foreach name : ['calls', 'files', 'session']
  test('python_' + name, python, args: files(name + '_test.py'), env: {'PYTHONPATH': meson.project_build_root() / 'python'},
    depends: python_package, suite: 'python', timeout: 600)
endforeach
