/* The error function and GELU. Where a register holds 32 table entries they are polynomials in 32 pieces.
 * Elsewhere they are made from the logarithm of the tail, which is nearly a polynomial. */
#ifndef RUNTIME_MATH_ERF_H
#define RUNTIME_MATH_ERF_H

#include "runtime/math/exponential.h"

/* Past these, erf x rounds to 1, and GELU is within half a unit in the last place of x from 0 or x. */
#define MATH_ERF_LIMIT 3.93f
#define MATH_GELU_LIMIT 5.41f

#if VECTOR_TABLE_SIZE == 32

enum { PIECE_TERMS = 5 };

/* Piece k is a polynomial in x - k width, and serves for half a width on either side. */
VECTOR_INLINE vector vector_piecewise(vector x, float width, const float terms[PIECE_TERMS][32])
{
    vector rounded = vector_fma(x, vector_broadcast(1 / width), vector_broadcast(VECTOR_ROUNDER));
    vector offset = vector_fnma(rounded - VECTOR_ROUNDER, vector_broadcast(width), x);
    vector sum = vector_lookup(terms[PIECE_TERMS - 1], (ivector)rounded);
    VECTOR_UNROLL
    for (int i = PIECE_TERMS - 2; i >= 0; i--)
        sum = vector_fma(sum, offset, vector_lookup(terms[i], (ivector)rounded));
    return sum;
}

VECTOR_INLINE vector erf_of_size(vector x)
{
    static const float terms[PIECE_TERMS][32] = {
        {0,
         0x1.1f5e1ap-3f,
         0x1.1af54ep-2f,
         0x1.9dd0d2p-2f,
         0x1.0a7ef6p-1f,
         0x1.3f196ep-1f,
         0x1.6c1c98p-1f,
         0x1.91724ap-1f,
         0x1.af767ap-1f,
         0x1.c6dad2p-1f,
         0x1.d8865ep-1f,
         0x1.e5768cp-1f,
         0x1.eea556p-1f,
         0x1.f4f694p-1f,
         0x1.f92d08p-1f,
         0x1.fbe61ep-1f,
         0x1.fd9ae2p-1f,
         0x1.fea422p-1f,
         0x1.ff4048p-1f,
         0x1.ff996p-1f,
         0x1.ffcaa8p-1f,
         0x1.ffe514p-1f,
         0x1.fff2dp-1f,
         0x1.fff9bap-1f,
         0x1.fffd1ap-1f,
         0x1.fffeb4p-1f,
         0x1.ffff7p-1f,
         0x1.ffffc4p-1f,
         0x1.ffffe8p-1f,
         0x1.fffff6p-1f,
         0x1.fffffcp-1f,
         0x1.fffffep-1f},
        {0x1.20dd74p0f,   0x1.1c62f2p0f,   0x1.0f5d1p0f,    0x1.f5f0ccp-1f,  0x1.c1efcap-1f,  0x1.86e96ap-1f,
         0x1.492e44p-1f,  0x1.0cab62p-1f,  0x1.a911fp-2f,   0x1.45e99cp-2f,  0x1.e4653p-3f,   0x1.5ce596p-3f,
         0x1.e72372p-4f,  0x1.499d48p-4f,  0x1.b0553p-5f,   0x1.12ceb2p-5f,  0x1.529b9ep-6f,  0x1.94624ep-7f,
         0x1.d4143ap-8f,  0x1.06918ap-8f,  0x1.1d8314p-9f,  0x1.2ce88cp-10f, 0x1.3360ccp-11f, 0x1.30538ap-12f,
         0x1.2407e8p-13f, 0x1.0f9e18p-14f, 0x1.e9b356p-16f, 0x1.abddep-17f,  0x1.6a56bp-18f,  0x1.2967ccp-19f,
         0x1.d9322cp-21f, 0x1.6cdd3ep-22f},
        {0x1.6c6a84p-16f,  -0x1.1c607cp-3f,  -0x1.0f5c3p-2f,   -0x1.786ff6p-2f,  -0x1.c1f328p-2f,
         -0x1.e8a5f4p-2f,  -0x1.edce16p-2f,  -0x1.d6344ep-2f,  -0x1.a90dd6p-2f,  -0x1.6ea15p-2f,
         -0x1.2ec3dap-2f,  -0x1.dfb6fap-3f,  -0x1.6d6b4ap-3f,  -0x1.0bd8cap-3f,  -0x1.7a6958p-4f,
         -0x1.01684ap-4f,  -0x1.52f582p-5f,  -0x1.ae129ep-6f,  -0x1.07e316p-6f,  -0x1.35f4aep-7f,
         -0x1.612b8p-8f,   -0x1.853946p-9f,  -0x1.ab75eap-10f, -0x1.ad70eep-11f, -0x1.85ca9p-12f,
         -0x1.b23edap-13f, -0x1.ed036ap-14f, -0x1.9a30bp-14f,  -0x1.3ae056p-14f, -0x1.296e44p-19f,
         0x1.04391cp-17f,  0x1.163612p-15f},
        {-0x1.826732p-2f, -0x1.6ed1fcp-2f, -0x1.3c3292p-2f, -0x1.e0b8e4p-3f, -0x1.2bed88p-3f, -0x1.c8cb78p-5f,
         0x1.b480dap-6f,  0x1.7bddacp-4f,  0x1.1af092p-3f,  0x1.4c5536p-3f,  0x1.56d4e4p-3f,  0x1.43441ep-3f,
         0x1.1c19b2p-3f,  0x1.d65d52p-4f,  0x1.715694p-4f,  0x1.145746p-4f,  0x1.8b4308p-5f,  0x1.0edb5ap-5f,
         0x1.644aaap-6f,  0x1.c27a7cp-7f,  0x1.12067ep-7f,  0x1.411718p-8f,  0x1.6a8946p-9f,  0x1.8acaeep-10f,
         0x1.9fc8e8p-11f, 0x1.a4ab8cp-12f, 0x1.9d386cp-13f, 0x1.8706c4p-14f, 0x1.6583e8p-15f, 0x1.3be89p-16f,
         0x1.0dd8eep-17f, 0x1.bdb89ep-19f},
        {0x1.603726p-6f,  0x1.137fd2p-4f,  0x1.020c84p-3f,  0x1.4cb8dap-3f,  0x1.7c98fp-3f,
         0x1.6cb05cp-3f,  0x1.437f52p-3f,  0x1.e87014p-4f,  0x1.0ecf9p-4f,   0x1.84432cp-6f,
         -0x1.35864ap-9f, -0x1.082b46p-5f, -0x1.2dcbb4p-5f, -0x1.737b6ep-5f, -0x1.4e3fbp-5f,
         -0x1.c9a73cp-5f, -0x1.8826cap-6f, -0x1.4c835cp-6f, -0x1.4eb5c6p-7f, -0x1.bdd3eep-6f,
         -0x1.7705a4p-6f, -0x1.0caf26p-6f, 0x1.5b31f6p-10f, -0x1.777d1ep-8f, -0x1.a1e99ap-7f,
         0x1.437c6p-11f,  0x1.673f8p-8f,   0x1.c3d698p-7f,  0x1.d21246p-7f,  -0x1.8c2196p-10f,
         -0x1.72a75ap-9f, -0x1.1fa87ep-7f}};
    return vector_piecewise(x, 0.125f, terms);
}

/* The probability that a standard normal variable exceeds x. */
VECTOR_INLINE vector normal_tail(vector x)
{
    static const float terms[PIECE_TERMS][32] = {
        {0x1p-1f,         0x1.ba215ep-2f,  0x1.764a2p-2f,   0x1.3654e2p-2f,  0x1.f791f4p-3f,  0x1.8f7f32p-3f,
         0x1.35ae88p-3f,  0x1.d4d82ep-4f,  0x1.5a6196p-4f,  0x1.f3467cp-5f,  0x1.5edcecp-5f,  0x1.e0a92ep-6f,
         0x1.40cccep-6f,  0x1.a11c4ep-7f,  0x1.081092p-7f,  0x1.4582cep-8f,  0x1.869044p-9f,  0x1.c80a52p-10f,
         0x1.030e4ep-10f, 0x1.1e522cp-11f, 0x1.33d0acp-12f, 0x1.41d868p-13f, 0x1.473ee2p-14f, 0x1.43895ap-15f,
         0x1.36febp-16f,  0x1.229ea4p-17f, 0x1.07ffeap-18f, 0x1.d236fap-20f, 0x1.901d12p-21f, 0x1.4dbb68p-22f,
         0x1.0e86p-23f,   0x1.aa329cp-25f},
        {-0x1.98845p-2f,   -0x1.9286f8p-2f,  -0x1.81147ep-2f,  -0x1.65aa6ap-2f,  -0x1.42886cp-2f,
         -0x1.1a628p-2f,   -0x1.e01334p-3f,  -0x1.8c33e4p-3f,  -0x1.3d771ep-3f,  -0x1.edf10cp-4f,
         -0x1.7513p-4f,    -0x1.1194aep-4f,  -0x1.858fc8p-5f,  -0x1.0d482ep-5f,  -0x1.69713cp-6f,
         -0x1.d7059p-7f,   -0x1.29fa3p-7f,   -0x1.6e09ap-8f,   -0x1.b48e06p-9f,  -0x1.f9803cp-10f,
         -0x1.1c261p-10f,  -0x1.3625f6p-11f, -0x1.48ac2ap-12f, -0x1.522a0ap-13f, -0x1.51cd4ap-14f,
         -0x1.479ep-15f,   -0x1.347d7ep-16f, -0x1.1a0628p-17f, -0x1.f4a56ep-19f, -0x1.af6f76p-20f,
         -0x1.68f834p-21f, -0x1.25389cp-22f},
        {-0x1.59a682p-18f, 0x1.14acap-5f,   0x1.08c9d8p-4f,  0x1.70d4a2p-4f,  0x1.bb79b6p-4f,
         0x1.e55d62p-4f,   0x1.ef1438p-4f,  0x1.dcaddcp-4f,  0x1.b48416p-4f,  0x1.7e084cp-4f,
         0x1.409bc6p-4f,   0x1.029e64p-4f,  0x1.91bbf2p-5f,  0x1.2cd7p-5f,    0x1.b2daecp-6f,
         0x1.2f966p-6f,    0x1.99b8p-7f,    0x1.0b6144p-7f,  0x1.51a65ep-8f,  0x1.9cb23ep-9f,
         0x1.e861cap-10f,  0x1.17dcdap-10f, 0x1.36b36ep-11f, 0x1.4e3442p-12f, 0x1.5c5cc8p-13f,
         0x1.5fefb8p-14f,  0x1.58a584p-15f, 0x1.473266p-16f, 0x1.2d2cdap-17f, 0x1.0ccf46p-18f,
         0x1.d1529cp-20f,  0x1.8696c8p-21f},
        {0x1.110af2p-4f,   0x1.0432e8p-4f,   0x1.c47e0ap-5f,   0x1.5de32ep-5f,   0x1.c57a44p-6f,
         0x1.8a108ep-7f,   -0x1.4058b8p-9f,  -0x1.d73322p-7f,  -0x1.78197ep-6f,  -0x1.c9cd08p-6f,
         -0x1.e567eep-6f,  -0x1.d5151cp-6f,  -0x1.a64a96p-6f,  -0x1.664e4ap-6f,  -0x1.2094fp-6f,
         -0x1.bb86f8p-7f,  -0x1.463e1ep-7f,  -0x1.cc867p-8f,   -0x1.387116p-8f,  -0x1.982462p-9f,
         -0x1.00e7b6p-9f,  -0x1.37fee4p-10f, -0x1.6dc57ap-11f, -0x1.9e36fcp-12f, -0x1.c55766p-13f,
         -0x1.dfbcecp-14f, -0x1.eb0c88p-15f, -0x1.e6549ap-16f, -0x1.d22cap-17f,  -0x1.b09884p-18f,
         -0x1.84b72ap-19f, -0x1.5248d6p-20f},
        {-0x1.230edap-9f, -0x1.ea923p-8f,  -0x1.12aaf8p-6f, -0x1.4a6dfap-6f, -0x1.71cb1ep-6f, -0x1.750094p-6f,
         -0x1.3feaccp-6f, -0x1.ebc072p-7f, -0x1.43e256p-7f, -0x1.357584p-8f, -0x1.1a053p-12f, 0x1.8bf05cp-9f,
         0x1.4fd944p-8f,  0x1.8e01bep-8f,  0x1.96563ep-8f,  0x1.71288cp-8f,  0x1.379e02p-8f,  0x1.ed9902p-9f,
         0x1.71efc8p-9f,  0x1.07e5bap-9f,  0x1.678e52p-10f, 0x1.d4bdeep-11f, 0x1.255c1ep-11f, 0x1.60f334p-12f,
         0x1.98846p-13f,  0x1.c7bae4p-14f, 0x1.ea03bep-15f, 0x1.fc8bdap-16f, 0x1.fd7dd6p-17f, 0x1.ed1738p-18f,
         0x1.cd2c54p-19f, 0x1.a1097ep-20f}};
    return vector_piecewise(x, 0.171875f, terms);
}

VECTOR_INLINE vector vector_gelu(vector x)
{
    vector size = vector_abs(x);
    size = vector_keep(ivector_less((ivector)size, (ivector)vector_broadcast(MATH_GELU_LIMIT)), size);
    return vector_fnma(size, normal_tail(size), vector_raise_to(x, -0.0f));
}

#else

/* 1 - 2^(x slope), where 2^(n + f) - 1 = 2^n f quotient + (2^n - 1) stays accurate near zero. */
VECTOR_INLINE vector erf_of_size(vector x)
{
    static const float slope_series[] = {-0x1.a0be84p0f,  -0x1.d63e62p-1f, -0x1.2fc338p-3f,
                                         0x1.c854a2p-6f,  -0x1.15fd4p-12f, -0x1.df3e3ap-10f,
                                         0x1.2436c6p-11f, -0x1.f54076p-15f};
    static const float quotient_series[] = {0x1.62e43p-1f,  0x1.ebfbdcp-3f,  0x1.c6af7ap-5f,
                                            0x1.3b2dd2p-7f, 0x1.5f0948p-10f, 0x1.417a9cp-13f};
    const vector rounder = vector_broadcast(VECTOR_ROUNDER + FLOAT_EXPONENT_BIAS);
    vector slope = VECTOR_POLYNOMIAL(x, slope_series), biased = vector_fma(x, slope, rounder);
    vector f = vector_fma(x, slope, rounder - biased), scale = vector_to_exponent(biased);
    return vector_fnma(scale * f, VECTOR_POLYNOMIAL(f, quotient_series), 1 - scale);
}

/* The normal distribution less one half is a ratio of polynomials. That is too rough for erf near 1, but here
 * its error is halved. */
VECTOR_INLINE vector vector_gelu(vector x)
{
    static const float above[] = {0x1.988452p-2f,  0x1.1449b6p-5f,  0x1.31cba8p-8f,
                                  0x1.5e4f42p-13f, 0x1.a65862p-18f, 0x1.839514p-26f};
    static const float below[] = {0x1p0f,         0x1.013c3ap-2f,  0x1.d400aep-6f,
                                  0x1.eb712p-10f, 0x1.317544p-14f, 0x1.3ecc04p-20f};
    x = vector_raise_to(x, -2 * MATH_GELU_LIMIT);
    vector square = vector_limit_to(x * x, MATH_GELU_LIMIT * MATH_GELU_LIMIT);
    vector share = x * VECTOR_POLYNOMIAL(square, above) / VECTOR_POLYNOMIAL(square, below);
    return x * (vector_limit_to(vector_raise_to(share, -0.5f), 0.5f) + 0.5f);
}

#endif

VECTOR_INLINE vector vector_erf(vector x)
{
    return vector_with_sign(erf_of_size(vector_limit_to(vector_abs(x), MATH_ERF_LIMIT)), x);
}

#endif
