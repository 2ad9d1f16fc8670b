dependencies += dependency('libzip')
sources += files(
  'bytes.c',
  'formats.c',
  'npy.c',
  'npz.c',
  'record.c',
  'safetensors.c',
)
