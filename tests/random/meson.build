random_programs = executable('random_programs', 'author.c', 'chance.c', 'main.c', 'maps.c', 'movement.c',
  'reductions.c', 'routines.c', 'sample.c', 'verdict.c', dependencies: core_dependency, build_by_default: false)

# A program takes four times as long under the sanitizers.
program_count = get_option('b_sanitize') == 'none' ? '1000' : '300'
test('random_programs', random_programs, args: ['0', program_count], timeout: 900)
test('random_programs_optimized', random_programs, args: ['1000', '1012', 'cc'], timeout: 900)

test('random_onnx', find_program('env'), args: ['python3', files('random_onnx.py'), command, '0', '300'],
  suite: 'onnx', timeout: 900)

suites += {'random': files('bounds_test.c', 'found_test.c', 'large_test.c')}
