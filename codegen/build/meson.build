# Debian's libtcc is a static library that is not position-independent, exports hundreds of plain names, and may
# end the process. This copy exports only its interface, and its calls of these go to tcc_host.c.
tcc_redirections = ['--rename-section=.data=tcc_data', '--rename-section=.bss=tcc_bss']
foreach name : ['calloc', 'close', 'environ', 'exit', 'fclose', 'fdopen', 'free', 'lseek', 'malloc', 'mprotect',
                'open', 'read', 'realloc', 'sem_init', 'sem_post', 'sem_wait', 'stderr', 'stdout']
  tcc_redirections += '--redefine-sym=@0@=tcc_host_@0@'.format(name)
endforeach

cc.find_library('tcc', static: true, has_headers: 'libtcc.h')
tcc_whole = custom_target(output: 'libtcc_whole.o',
  command: [cc.cmd_array(), '-r', '-nostdlib', '-Wl,--whole-archive', '-l:libtcc.a', '-o', '@OUTPUT@'])
sources += custom_target(output: 'libtcc.o', input: tcc_whole,
  command: [find_program('objcopy'), tcc_redirections, '--wildcard', '--keep-global-symbol=tcc_*', '@INPUT@',
    '@OUTPUT@'])

dependencies += dependency('dl')
sources += files(
  'cc.c',
  'elf.c',
  'elf_names.c',
  'embedded.c',
  'image.c',
  'source.c',
  'tcc.c',
  'tcc_host.c',
  'weights.c',
  'weights_file.c',
  'workshop.c',
)
