/* Price of the last trade in a given symbol, or zero.
 * Hard: the carried value comes from a load that happens only on a match. */
#include "kernel.h"

KERNEL float latest_price(const uint32_t *symbols, const float *prices, int trades, uint32_t wanted) {
    float price = 0.0f;
    for (int t = 0; t < trades; t++)
        if (symbols[t] == wanted)
            price = prices[t];
    return price;
}

#include "harness.h"

static uint32_t *symbols;
static float *prices;

void setup(size_t n, uint64_t seed) {
    symbols = ARRAY(uint32_t, n, chance(seed == 2 ? 25 : 2) ? 3 : 4 + rnd() % 50);
    while (seed == 3 && n && symbols[n - 1] != 3) n--; /* prices end at the last match */
    prices = ARRAY(float, n, 100.0f + rnd_float());
}

void run(void) { result = bits_of(latest_price(symbols, prices, (int)count, 3)); }
