/* Writes the C source of the table that runtime/number/powers.h declares. */
#include "runtime/number/powers.h"

#include <gmp.h>
#include <stdio.h>
#include <stdlib.h>

static void print_row(int32_t exponent)
{
    mpz_t numerator, denominator, high, low;
    mpz_inits(numerator, denominator, high, low, NULL);
    mpz_ui_pow_ui(numerator, 10, exponent > 0 ? exponent : 0);
    mpz_ui_pow_ui(denominator, 10, exponent < 0 ? -exponent : 0);

    const int32_t shift = 127 - lr_log2_of_power_of_ten(exponent);
    mpz_mul_2exp(numerator, numerator, shift > 0 ? shift : 0);
    mpz_mul_2exp(denominator, denominator, shift < 0 ? -shift : 0);
    mpz_tdiv_q(numerator, numerator, denominator);

    mpz_tdiv_q_2exp(high, numerator, 64);
    mpz_tdiv_r_2exp(low, numerator, 64);
    gmp_printf("    { 0x%016ZxU, 0x%016ZxU },\n", high, low);
    mpz_clears(numerator, denominator, high, low, NULL);
}

int main(void)
{
    puts("#include \"runtime/number/powers.h\"\n\nconst lr_power lr_powers[] = {");
    for (int32_t exponent = LR_MIN_POWER; exponent <= LR_MAX_POWER; exponent++)
        print_row(exponent);
    puts("};");
    return fclose(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
