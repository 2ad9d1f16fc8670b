/* Three bytes make a group of four digits of six bits each. */
#include "ir/support/base64.h"

#include <string.h>

enum { GROUP_BYTES = 3, GROUP_DIGITS = 4, DIGIT_MASK = 63, NOT_A_DIGIT = 0xFF, BATCH_DIGITS = 4096 };

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static void encode_group(const uint8_t *in, char *out)
{
    uint32_t bits = (uint32_t)in[0] << 16 | (uint32_t)in[1] << 8 | in[2];
    out[0] = digits[bits >> 18];
    out[1] = digits[bits >> 12 & DIGIT_MASK];
    out[2] = digits[bits >> 6 & DIGIT_MASK];
    out[3] = digits[bits & DIGIT_MASK];
}

void base64_encode(Writer *w, Bytes bytes)
{
    const uint8_t *in = (const uint8_t *)bytes.at;
    size_t left = bytes.size;
    char batch[BATCH_DIGITS];
    while (left >= GROUP_BYTES) {
        size_t used = 0;
        for (; left >= GROUP_BYTES && used < sizeof batch; left -= GROUP_BYTES, in += GROUP_BYTES) {
            encode_group(in, batch + used);
            used += GROUP_DIGITS;
        }
        writer_bytes(w, batch, used);
    }
    if (left) {
        uint8_t last[GROUP_BYTES] = {0};
        encode_group(memcpy(last, in, left), batch);
        memset(batch + left + 1, '=', GROUP_BYTES - left);
        writer_bytes(w, batch, GROUP_DIGITS);
    }
}

/* Returns the digits' values or-ed together, which is above DIGIT_MASK if one was no digit. */
static unsigned decode_group(const uint8_t *values, const uint8_t *in, uint8_t *out)
{
    uint32_t a = values[in[0]];
    uint32_t b = values[in[1]];
    uint32_t c = values[in[2]];
    uint32_t d = values[in[3]];
    uint32_t bits = a << 18 | b << 12 | c << 6 | d;
    out[0] = (uint8_t)(bits >> 16);
    out[1] = (uint8_t)(bits >> 8);
    out[2] = (uint8_t)bits;
    return a | b | c | d;
}

bool base64_decode(Context *cx, Bytes text, Bytes *bytes)
{
    if (text.size == 0 || text.size % GROUP_DIGITS) {
        *bytes = (Bytes){0};
        return text.size == 0;
    }
    uint8_t values[UINT8_MAX + 1];
    memset(values, NOT_A_DIGIT, sizeof values);
    for (int i = 0; i <= DIGIT_MASK; i++)
        values[(uint8_t)digits[i]] = (uint8_t)i;

    const uint8_t *in = (const uint8_t *)text.at;
    size_t last = text.size / GROUP_DIGITS - 1;
    uint8_t *out = arena_allocate(cx, last + 1, GROUP_BYTES);
    unsigned seen = 0;
    for (size_t group = 0; group < last; group++)
        seen |= decode_group(values, in + group * GROUP_DIGITS, out + group * GROUP_BYTES);

    uint8_t padded[GROUP_DIGITS];
    memcpy(padded, in + last * GROUP_DIGITS, sizeof padded);
    size_t padding = 0;
    while (padding < 2 && padded[GROUP_DIGITS - 1 - padding] == '=')
        padded[GROUP_DIGITS - 1 - padding++] = (uint8_t)digits[0];
    seen |= decode_group(values, padded, out + last * GROUP_BYTES);
    *bytes = (Bytes){.at = (const char *)out, .size = (last + 1) * GROUP_BYTES - padding};
    return seen <= DIGIT_MASK;
}
