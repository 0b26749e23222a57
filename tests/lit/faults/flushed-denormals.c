// Float vectors are used only where they treat denormals as scalars do.
// DEFINE: %{remarks} = env LATHE_OPTIONS=force %clang -O2 -c %s -o %t.o -Rpass=lathe-vectorize -Rpass-missed=lathe-vectorize
// RUN: %{remarks} --target=powerpc64-linux-gnu -mcpu=970 2>&1 | FileCheck %s
// RUN: %{remarks} --target=powerpc64le-linux-gnu -mcpu=pwr8 -mno-vsx 2>&1 | FileCheck %s
// RUN: %{remarks} --target=thumbv8.1m.main-none-eabihf -mcpu=cortex-m55 2>&1 | FileCheck %s
// RUN: %{remarks} --target=armv7-apple-ios 2>&1 | FileCheck %s
// RUN: %{remarks} --target=powerpc64le-linux-gnu -mcpu=pwr8 2>&1 | FileCheck %s --check-prefix=EXACT
// CHECK: float vectors are inexact
// EXACT: vectorized loop
int last_positive(const float *a, int n) {
    int at = -1;
    for (int i = 0; i < n; i++)
        if (a[i] > 0) at = i;
    return at;
}
