/* What the fuzzer does with its bytes. Each function aborts on any outcome but success or a refusal. */
#ifndef TESTS_FUZZ_READERS_H
#define TESTS_FUZZ_READERS_H

#include "ir/support/file.h"

/* A model that is accepted is also printed and compiled to C. */
void fuzz_relay(Bytes bytes);
void fuzz_onnx(Bytes bytes);
/* A file of tensors, in whichever format its first bytes name. Every element is read. */
void fuzz_tensors(Bytes bytes);

#endif
