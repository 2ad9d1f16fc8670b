/* The stated results of runtime/scalar.h in the corners that C leaves undefined. */
#include "runtime/scalar.h"

#include <criterion/criterion.h>

Test(scalar, division_is_total)
{
    cr_expect_eq(divide_i32(7, 0), 0);
    cr_expect_eq(remainder_u8(7, 0), 0);
    cr_expect_eq(floor_divide_i32(-7, 0), 0);
    cr_expect_eq(floor_mod_i32(-7, 0), 0);
    cr_expect_eq(divide_i64(INT64_MIN, -1), INT64_MIN);
    cr_expect_eq(remainder_i32(INT32_MIN, -1), 0);
    cr_expect_eq(divide_i8(-7, 2), -3);
    cr_expect_eq(floor_divide_i8(-7, 2), -4);
    cr_expect_eq(floor_mod_i8(7, -2), -1);
}

Test(scalar, wide_shifts_leave_zero_or_the_sign)
{
    cr_expect_eq(shift_left_i32(1, 32), 0);
    cr_expect_eq(shift_left_i8(1, -1), 0);
    cr_expect_eq(shift_left_i8(1, 7), INT8_MIN);
    cr_expect_eq(shift_right_u64(UINT64_MAX, 64), 0);
    cr_expect_eq(shift_right_i16(-5, 100), -1);
}

Test(scalar, negative_powers_truncate)
{
    cr_expect_eq(power_i32(2, -1), 0);
    cr_expect_eq(power_i32(0, -1), 0);
    cr_expect_eq(power_i32(1, -5), 1);
    cr_expect_eq(power_i8(-1, -3), -1);
    cr_expect_eq(power_i64(-3, 3), -27);
    cr_expect_eq(power_u8(2, 8), 0);
}

Test(scalar, casts_to_integers_saturate)
{
    cr_expect_eq(f32_to_i32(3e9f), INT32_MAX);
    cr_expect_eq(f32_to_i32(NAN), 0);
    cr_expect_eq(f64_to_i32(-2147483647.9), -INT32_MAX);
    cr_expect_eq(f64_to_i64(-INFINITY), INT64_MIN);
    cr_expect_eq(f32_to_u64(-1), 0);
    cr_expect_eq(f64_to_u64(0x1p64), UINT64_MAX);
}

Test(scalar, halves_round_to_nearest_even)
{
    enum { HALF_INFINITY = 0x7c00, BFLOAT_INFINITY = 0x7f80 };
    for (int half = 0; half < HALF_INFINITY - 1; half++) {
        float middle = (f16_to_f32(half) + f16_to_f32(half + 1)) / 2;
        if (f32_to_f16(middle) != half + half % 2 || f32_to_f16(nextafterf(middle, 0)) != half ||
            f32_to_f16(nextafterf(middle, INFINITY)) != half + 1)
            cr_assert_fail("wrong rounding above %#x", half);
    }
    cr_expect_eq(f16_to_f32(0x3c00), 1);
    cr_expect_eq(f32_to_f16(65520), HALF_INFINITY);
    cr_expect_eq(f32_to_bf16(0x1.01p0f), f32_to_bf16(1));
    cr_expect_eq(bf16_to_f32(f32_to_bf16(0x1.03p0f)), 0x1.04p0f);
    cr_expect_gt(f32_to_bf16(u32_as_f32(FLOAT_INFINITY_BITS + 1)), BFLOAT_INFINITY);
}
