/* libFuzzer's way in. READER names one of the functions of readers.h. */
#include "tests/fuzz/readers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    READER((Bytes){(const char *)data, size});
    return 0;
}
