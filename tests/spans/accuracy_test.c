/* The vector maths against the C library in double precision. INGOT_ULP_STRIDE=1 tries every float. */
#include "runtime/math/math.h"

#include <criterion/criterion.h>
#include <float.h>
#include <stdlib.h>

enum { DEFAULT_STRIDE = 4099, NEIGHBOURS = 64 };
static const double ULP_LIMIT = 4;

typedef struct Function {
    const char *name;
    vector (*computed)(vector);
    double (*exact)(double);
    double limit;
} Function;

/* clang-format off */
#define APPROXIMATIONS(X) \
    X(exp) X(expm1) X(log) X(log1p) X(erf) X(gelu) X(sigmoid) X(sin) X(cos) X(tan) X(asin) X(acos) \
    X(atan) X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh)
/* clang-format on */
#define ROUNDINGS(X) X(floor) X(ceil) X(trunc) X(round) X(round_even)
#define OUT_OF_LINE(name)                   \
    static vector computed_##name(vector x) \
    {                                       \
        return vector_##name(x);            \
    }
#define APPROXIMATE(name) {#name, computed_##name, name##_f64, ULP_LIMIT},
#define EXACT(name) {#name, computed_##name, name##_f64, 0},
APPROXIMATIONS(OUT_OF_LINE)
ROUNDINGS(OUT_OF_LINE)

static const float landmarks[] = {
    0,         FLT_MIN,   0x1p-25f,  0.5f,       1,       1.5707964f, 2,       3,       3.1415927f, 4.712389f,
    87.33655f, 88.72284f, 89.41599f, 103.97208f, 0x1p12f, 0x1p16f,    0x1p23f, 0x1p24f, INFINITY};

/* In units of the last place of scale. A wrong sign, NaN or infinity is infinitely wrong. */
static double error_of(float computed, double exact, double scale)
{
    if (isnan(exact) || isnan(computed))
        return isnan(exact) && isnan(computed) ? 0 : INFINITY;
    if (!signbit(exact) != !signbit(computed))
        return INFINITY;
    if (computed == (float)exact && (isinf(computed) || computed == exact))
        return 0;
    if (scale == 0 || isinf(scale))
        return INFINITY;
    double value = isinf(computed) ? copysign(0x1p128, computed) : computed;
    return fabs(value - exact) / ldexp(1, ilogb(fmax(fabs(scale), FLT_MIN)) - FLOAT_FRACTION_BITS);
}

typedef struct Worst {
    double error;
    float x, y;
} Worst;

static void try_bits(const Function *function, uint32_t first, uint32_t stride, Worst *worst)
{
    vector x = (vector)((uvector)ivector_lane_numbers() * stride + first), y = function->computed(x);
    for (int lane = 0; lane < VECTOR_LANES; lane++) {
        double exact = function->exact(x[lane]);
        int is_negative_gelu = function->exact == gelu_f64 && x[lane] < 0;
        double error = error_of(y[lane], exact, is_negative_gelu ? x[lane] : exact);
        if (error > worst->error)
            *worst = (Worst){error, x[lane], y[lane]};
    }
}

Test(accuracy, every_function_meets_its_bound)
{
    const Function functions[] = {APPROXIMATIONS(APPROXIMATE) ROUNDINGS(EXACT)};
    const char *setting = getenv("INGOT_ULP_STRIDE");
    uint32_t stride = setting ? (uint32_t)strtoul(setting, NULL, 10) : DEFAULT_STRIDE;
    cr_assert_gt(stride, 0);
    for (const Function *f = functions; f < functions + sizeof functions / sizeof *f; f++) {
        Worst worst = {0};
        for (uint64_t bits = 0; bits <= UINT32_MAX; bits += (uint64_t)stride * VECTOR_LANES)
            try_bits(f, (uint32_t)bits, stride, &worst);
        for (size_t i = 0; i < sizeof landmarks / sizeof *landmarks; i++)
            for (int offset = -NEIGHBOURS; offset < NEIGHBOURS; offset += VECTOR_LANES) {
                try_bits(f, f32_as_u32(landmarks[i]) + (uint32_t)offset, 1, &worst);
                try_bits(f, f32_as_u32(-landmarks[i]) + (uint32_t)offset, 1, &worst);
            }
        cr_log_info("%s: %.2f ulp at %a", f->name, worst.error, worst.x);
        cr_expect_leq(worst.error, f->limit, "%s(%a) = %a is off by %g ulp", f->name, worst.x, worst.y,
                      worst.error);
    }
}

static uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(*state >> 32);
}

static void try_pair(float x, float y, Worst *worst)
{
    vector a = vector_broadcast(x), b = vector_broadcast(y);
    double exact = pow(x, y), error = error_of(vector_power(a, b)[0], exact, exact);
    if (error > worst->error)
        *worst = (Worst){error, x, y};
    float remainder = remainder_f32(x, y), floored = floor_mod_f32(x, y);
    if (error_of(vector_remainder(a, b)[0], remainder, remainder) ||
        error_of(vector_floor_mod(a, b)[0], floored, floored))
        cr_assert_fail("a remainder of %a by %a is wrong", x, y);
}

Test(accuracy, powers_and_remainders_follow_the_c_library)
{
    const float special[] = {0, 0x1p-149f,      FLT_MIN, 0.5f,    1,        1.5f, 2,
                             3, 0x1.000002p23f, 0x1p24f, FLT_MAX, INFINITY, NAN};
    const int count = sizeof special / sizeof *special;
    Worst worst = {0};
    for (int i = 0; i < 2 * count; i++)
        for (int j = 0; j < 2 * count; j++)
            try_pair(i % 2 ? -special[i / 2] : special[i / 2], j % 2 ? -special[j / 2] : special[j / 2],
                     &worst);

    uint64_t state = 1;
    for (int i = 0; i < 300000; i++) {
        float any = u32_as_f32(next_random(&state)),
              near_one = 0.5f + (float)next_random(&state) * 0x1.8p-32f;
        float exponent = (float)next_random(&state) * 0x1p-32f * 290 - 155;
        try_pair(any, u32_as_f32(next_random(&state)), &worst);
        try_pair(fabsf(any), exponent / log2f(fabsf(any)), &worst);
        try_pair(near_one, exponent / log2f(near_one), &worst);
        try_pair(-near_one, truncf(exponent), &worst);
        try_pair(near_one * truncf(exponent), near_one, &worst);
    }
    cr_log_info("power: %.2f ulp", worst.error);
    cr_expect_leq(worst.error, ULP_LIMIT, "power(%a, %a) is off by %g ulp", worst.x, worst.y, worst.error);
}

Test(accuracy, cosines_never_exceed_one)
{
    for (int step = 0; step < 4096; step++)
        cr_assert_leq(vector_cos(vector_broadcast((float)step * 0x1p-23f))[0], 1);
}

Test(accuracy, activations_reach_their_limits_exactly)
{
    const vector far = vector_broadcast(1e4f);
    cr_expect_eq(vector_exp(vector_zero())[0], 1);
    cr_expect_eq(vector_exp(-far)[0], 0);
    cr_expect_eq(vector_sigmoid(vector_zero())[0], 0.5f);
    cr_expect_eq(vector_sigmoid(far)[0], 1);
    cr_expect_eq(vector_sigmoid(-far)[0], 0);
    cr_expect_eq(vector_tanh(far)[0], 1);
    cr_expect_eq(vector_erf(far)[0], 1);
    cr_expect_eq(vector_gelu(far)[0], far[0]);
    cr_expect_eq(vector_gelu(-far)[0], 0);
    cr_expect_eq(vector_cos(vector_zero())[0], 1);
}
