suites += {'faults': files('allocation_test.c', 'limits_test.c', 'names_test.c')}

# allocation_test.c stands between these and all that is linked statically, which includes libtcc.
wrapped = ['aligned_alloc', 'calloc', 'free', 'malloc', 'mmap', 'realloc', 'strdup']
suite_link_arguments += {'faults': '-Wl,--wrap=' + ',--wrap='.join(wrapped)}
