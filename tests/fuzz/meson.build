# scripts/fuzz builds and runs these.
if cc.get_id() == 'clang'
  foreach reader : ['onnx', 'relay', 'tensors']
    executable('fuzz_' + reader, 'entry.c', 'readers.c', c_args: '-DREADER=fuzz_' + reader,
      link_args: '-fsanitize=fuzzer', dependencies: core_dependency, build_by_default: false)
  endforeach
endif
