/* Tensor files that NumPy writes and reads, through the command. */
#include "tests/support/scratch.h"

TestSuite(numpy, .init = scratch_enter, .fini = scratch_leave);

#define PYTHON(code) "python3 -c \"import json, struct, numpy as np\n" code "\""
#define RUN "ingot run --interpret "

static void write_identity(void)
{
    scratch_write("same.relay", "def @main(%x: Tensor[(2, 3, 4), float32]) { %x }");
    EXPECT_SUCCESS(PYTHON("np.save('x.npy', np.arange(24, dtype='f4').reshape(2, 3, 4))"));
}

Test(numpy, every_form_of_a_file_gives_the_same_result)
{
    write_identity();
    EXPECT_SUCCESS(
        PYTHON("x = np.load('x.npy')\n"
               "np.save('fortran.npy', np.asfortranarray(x))\n"
               "np.save('big.npy', x.astype('>f4'))\n"
               "np.save('both.npy', np.asfortranarray(x.astype('>f4')))\n"
               "for v in 2, 3: np.lib.format.write_array(open(f'v{v}.npy', 'wb'), x, (v, 0))\n"
               "np.savez('plain.npz', x=x)\n"
               "np.savez_compressed('a=b.npz', x=x)\n"
               "entry = dict(dtype='F32', shape=x.shape, data_offsets=[1, 97])\n"
               "h = json.dumps(dict(__metadata__={}, x=entry)).encode()\n"
               "open('x.safetensors', 'wb').write(struct.pack('Q', len(h)) + h + b'.' + x.tobytes())"));
    EXPECT_SUCCESS(RUN "same.relay -i x=x.npy -o expected.npz");
    EXPECT_SUCCESS(PYTHON("assert (np.load('expected.npz')['output_0'] == np.load('x.npy')).all()"));
    EXPECT_SUCCESS("for i in x=fortran.npy x=big.npy x=both.npy x=v2.npy x=v3.npy plain.npz a=b.npz "
                   "x.safetensors; do " RUN
                   "same.relay -i $i -o got.npz && cmp got.npz expected.npz || exit 1; done");
    EXPECT_SUCCESS(RUN "same.relay --params x.safetensors -o got.npz && cmp got.npz expected.npz");
    EXPECT_SUCCESS("cat x.npy | " RUN "same.relay -i x=/dev/stdin -o /dev/stdout | cmp - expected.npz");
}

Test(numpy, every_type_goes_in_and_out_in_order)
{
    EXPECT_SUCCESS(
        PYTHON("types = 'uint8 bool int8 int16 int32 int64 uint16 uint32 uint64 float16 float32 float64'\n"
               "xs = {t: np.array([[0, 1, 100]]).astype(t) for t in types.split()}\n"
               "xs.update(scalar=np.float32(2), empty=np.zeros((0, 2), 'i4'))\n"
               "np.savez('in.npz', **xs)\n"
               "inputs = ', '.join(f'%{k}: Tensor[{x.shape}, {x.dtype}]' for k, x in xs.items())\n"
               "results = ', '.join('%' + k for k in xs)\n"
               "open('all.relay', 'w').write(f'def @main({inputs}) {{ ({results}) }}')"));
    EXPECT_SUCCESS(RUN "all.relay -i in.npz -o out.npz");
    EXPECT_SUCCESS(
        PYTHON("for x, y in zip(np.load('in.npz').values(), np.load('out.npz').values(), strict=True):\n"
               "    assert x.dtype == y.dtype and np.array_equal(x, y)"));
}

Test(numpy, a_wrong_type_names_both)
{
    write_identity();
    EXPECT_SUCCESS(PYTHON("np.save('double.npy', np.zeros((2, 3, 4)))\n"
                          "np.save('complex.npy', np.zeros(1, 'c8'))\n"
                          "np.save('record.npy', np.zeros(1, 'i4,i4'))"));
    EXPECT_SHELL(
        RUN "same.relay -i x=double.npy", 1,
        "input x has the wrong element type: it is float64[2, 3, 4], but the model takes float32[2, 3, 4]");
    EXPECT_SHELL(RUN "same.relay -i x=complex.npy", 1, "complex.npy: unsupported element type '<c8'");
    EXPECT_SHELL(RUN "same.relay -i x=record.npy", 1, "structured arrays are not supported");
    EXPECT_SHELL(RUN "same.relay -i x.npy", 2, "needs a name, as in NAME=x.npy");
}
