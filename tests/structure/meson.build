test('includes', find_program('python3'), args: files('includes_test.py'))
