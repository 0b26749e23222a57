/* The functions that generated programs call, beside libm's. */

/* Named like libm's, or exactly as libm's once the linker has wrapped them, and different from those on purpose. */
#define OWN(Result, name, T) \
    Result name(T x) { return (Result)(x > 0 && x < 1000 ? (int)x + (int)sizeof #name : 5); }
OWN(f32, sqrtff, f32) OWN(f32, sqrtf_, f32) OWN(f32, sinff, f32) OWN(f32, floorff, f32)
OWN(f64, sqrtd, f64) OWN(f64, sqrtfff, f64) OWN(f64, sin_, f64)
OWN(f32, __wrap_sqrtf, f32) OWN(f32, __wrap_floorf, f32) OWN(f32, __wrap_sinf, f32)
OWN(f64, __wrap_sqrt, f64) OWN(f64, __wrap_floor, f64) OWN(f64, __wrap_sin, f64)
OWN(long, __wrap_lrintf, f32) OWN(long, __wrap_lroundf, f32) OWN(long, __wrap_lrint, f64) OWN(long, __wrap_lround, f64)
