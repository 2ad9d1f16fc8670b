suites += {'onnx_table': files('table_test.c')}

# Python is looked up when a test runs, since scripts/test puts the one with the onnx package on the PATH.
foreach name : ['backend', 'control', 'families', 'files', 'integer', 'operators', 'pitfalls', 'quantized', 'transformer']
  test('onnx_' + name, find_program('env'), args: ['python3', files(name + '_test.py')],
    env: {'INGOT': command.full_path()}, depends: command, suite: 'onnx', timeout: 900)
endforeach
