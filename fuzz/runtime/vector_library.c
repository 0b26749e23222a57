/* libmvec's interface on x86-64. The real library rounds differently from libm, so these call libm for each lane.
 * The file is compiled with AVX2 and without, since its flags decide how vectors are passed. */
#include <math.h>

#define VECTOR(T, lanes) T __attribute__((vector_size(lanes * sizeof(T))))
#define VARIANT(prefix, T, lanes, function)                           \
    VECTOR(T, lanes) prefix##lanes##v_##function(VECTOR(T, lanes) x) { \
        for (int k = 0; k < lanes; k++) x[k] = function(x[k]);        \
        return x;                                                     \
    }

#ifdef __AVX2__
#define VARIANTS(name) VARIANT(_ZGVdN, float, 8, name##f) VARIANT(_ZGVdN, double, 4, name)
#else
#define VARIANTS(name) VARIANT(_ZGVbN, float, 4, name##f) VARIANT(_ZGVbN, double, 2, name)
#endif
VARIANTS(sin) VARIANTS(cos) VARIANTS(exp) VARIANTS(log)
