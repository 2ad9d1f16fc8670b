/* Chooses the reader for a file of tensors. */
#include "frontend/tensors/formats.h"

#include "frontend/tensors/record.h"

NamedTensors tensors_read(Context *cx, Bytes bytes)
{
    if (is_npz(bytes))
        return npz_read(cx, bytes);
    if (is_params(bytes))
        return params_read(cx, bytes);
    if (is_npy(bytes)) {
        NamedTensors only = {0};
        list_push(cx, &only, (NamedTensor){.tensor = npy_read(cx, bytes)});
        return only;
    }
    if (!is_safetensors(bytes))
        fail(cx, "this is not a .npy, .npz, .safetensors or TVM .params file");
    return safetensors_read(cx, bytes);
}

NamedTensors tensors_read_file(Context *cx, const char *path)
{
    Bytes bytes = file_read(cx, path);
    Origin outer = cx->origin;
    Source source = {.path = path};
    cx->origin = (Origin){.source = &source};
    NamedTensors tensors = tensors_read(cx, bytes);
    cx->origin = outer;
    return tensors;
}
