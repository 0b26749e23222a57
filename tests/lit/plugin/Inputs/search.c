// LLVM leaves the first loop scalar, vectorizes the second, and nobody can vectorize the third.
void report(int value);

long find_quote(const char *text, long length) {
  for (long i = 0; i < length; i++)
    if (text[i] == '"' || text[i] == '\\')
      return i;
  return -1;
}

void add(int *__restrict to, const int *from, long length) {
  for (long i = 0; i < length; i++)
    to[i] += from[i];
}

void report_all(const int *values, long length) {
  for (long i = 0; i < length; i++)
    report(values[i]);
}
