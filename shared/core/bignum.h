/* The little unsigned arithmetic that decimals and floats need. The caller provides enough limbs.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

__extension__ typedef unsigned __int128 Uint128;

/* Least significant limb first, with no leading zero limb: zero has none. */
typedef struct Bignum {
    uint64_t *limbs;
    size_t count;
} Bignum;

static inline void bignum_multiply_add(Bignum *number, uint64_t factor, uint64_t addend)
{
    uint64_t carry = addend;
    for (size_t i = 0; i < number->count; i++) {
        Uint128 product = (Uint128)number->limbs[i] * factor + carry;
        number->limbs[i] = (uint64_t)product;
        carry = (uint64_t)(product >> 64);
    }
    if (carry != 0)
        number->limbs[number->count++] = carry;
}

/* Returns the remainder. */
static inline uint64_t bignum_divide(Bignum *number, uint64_t divisor)
{
    uint64_t remainder = 0;
    for (size_t i = number->count; i-- > 0;) {
        Uint128 part = (Uint128)remainder << 64 | number->limbs[i];
        number->limbs[i] = (uint64_t)(part / divisor);
        remainder = (uint64_t)(part % divisor);
    }
    while (number->count > 0 && number->limbs[number->count - 1] == 0)
        number->count--;
    return remainder;
}
