/* Small files that ask for too much. Under caps on memory and time, each gets a message that names the cause.
 */
#include "tests/support/scratch.h"

/* AddressSanitizer reserves terabytes of addresses, and has a cap of its own. */
#ifdef __SANITIZE_ADDRESS__
#define CAPPED "ulimit -t 60; ASAN_OPTIONS=$ASAN_OPTIONS:max_allocation_size_mb=1000 "
#else
#define CAPPED "ulimit -t 10; ulimit -v 1000000; "
#endif
#define PYTHON(code) "python3 -c \"" code "\""
#define TERABYTE_OF_FLOATS "250000000000"

TestSuite(limits, .init = scratch_enter, .fini = scratch_leave);

Test(limits, nested_brackets)
{
    EXPECT_SUCCESS(PYTHON("print('def @main() {', '(' * 100000)") " >text.relay");
    EXPECT_SHELL(CAPPED "ingot show text.relay", 1, "nested more than 200");
    EXPECT_SUCCESS(PYTHON(
        "print('def @main() { meta[relay.Constant][0] }\\n#[metadata]\\n', '[' * 100000)") " >metadata."
                                                                                           "relay");
    EXPECT_SHELL(CAPPED "ingot show metadata.relay", 1, "depth");
}

Test(limits, a_tensor_file_that_declares_a_terabyte)
{
    scratch_write("same.relay", "def @main(%x: Tensor[(n), float32]) { %x }");
    EXPECT_SUCCESS(PYTHON(
        "import json, struct, zipfile\n"
        "n = " TERABYTE_OF_FLOATS "\n"
        "h = repr(dict(descr='<f4', fortran_order=False, shape=(n,))).encode()\n"
        "open('x.npy', 'wb').write(b'\\x93NUMPY\\1\\0' + struct.pack('H', len(h)) + h)\n"
        "with zipfile.ZipFile('x.npz', 'w') as z: z.write('x.npy'); z.filelist[0].file_size = 4 * n\n"
        "h = json.dumps(dict(x=dict(dtype='F32', shape=[n], data_offsets=[0, 4 * n]))).encode()\n"
        "open('x.safetensors', 'wb').write(struct.pack('Q', len(h)) + h)\n"
        "open('x.params', 'wb').write(struct.pack('<4Qc3Q3iBBH2q', 0xF7E58D4F05049CB7, 0, 1, 1, b'x', 1,\n"
        "                                         0xDD5E40F096B4A13F, 0, 1, 0, 1, 2, 32, 1, n, 4 * n))"));
    EXPECT_SHELL(CAPPED "ingot run same.relay -i x=x.npy", 1, "x.npy: ");
    EXPECT_SHELL(CAPPED "ingot run same.relay -i x.npz", 1, "x.npz: ");
    EXPECT_SHELL(CAPPED "ingot run same.relay -i x.safetensors", 1, "x.safetensors: ");
    EXPECT_SHELL(CAPPED "ingot run same.relay -i x.params", 1, "x.params: ");
}

Test(limits, an_input_of_a_terabyte)
{
    scratch_write("huge.relay", "def @main(%x: Tensor[(" TERABYTE_OF_FLOATS "), float32]) { exp(%x) }");
    EXPECT_SUCCESS(CAPPED "ingot compile huge.relay -o huge.so");
    EXPECT_SHELL(CAPPED "ingot run huge.relay --random", 1, "out of memory");
    EXPECT_SHELL(CAPPED "ingot run huge.relay --random --interpret", 1, "out of memory");
}

Test(limits, a_constant_that_would_fold_into_a_terabyte)
{
    scratch_write("huge.relay", "def @main() { cumsum(full(1f, shape=[" TERABYTE_OF_FLOATS
                                "], dtype=\"float32\"), axis=0) }");
    EXPECT_SUCCESS(CAPPED "ingot compile huge.relay -o huge.so");
    EXPECT_SHELL(CAPPED "ingot run huge.relay", 1, "out of memory");
}

Test(limits, a_small_constant_that_would_take_years_to_fold)
{
    scratch_write("slow.relay", "def @main() {\n"
                                "  %0 = full(1f, shape=[1, 1, 100, 100], dtype=\"float32\");\n"
                                "  %1 = nn.conv2d(%0, %0, padding=[49, 49], kernel_size=[100, 100]);\n"
                                "  nn.max_pool2d(%1, pool_size=[900000, 900000], padding=[449999, 449999])\n"
                                "}");
    EXPECT_SUCCESS(CAPPED "ingot compile slow.relay -o slow.so");
}

Test(limits, sizes_and_ranks)
{
    scratch_write("wide.relay", "def @main(%x: Tensor[(16777216, 16777217), int8]) { %x }");
    EXPECT_SHELL(CAPPED "ingot show wide.relay", 1, "elements");
    scratch_write("deep.relay",
                  "def @main(%x: Tensor[(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1), int8]) { %x }");
    EXPECT_SHELL(CAPPED "ingot show deep.relay", 1, "12");
}

Test(limits, unbounded_recursion)
{
    scratch_write("endless.relay", "def @main(%n: int32) { @main(%n + 1) }");
    EXPECT_SHELL(CAPPED "ingot show endless.relay", 1, "recursion never ends");
    scratch_write("growing.relay", "def @main(%n: int32) { 1 + @main(%n) }");
    EXPECT_SHELL(CAPPED "ingot show growing.relay", 1, "only as a tail call");
}
