#include <stdio.h>
#include <string.h>

long find_quote(const char *text, long length);
void report(int value) { printf("%d\n", value); }

int main(int count, char **words) {
  static char text[1000];
  memset(text, 'a', sizeof text);
  text[700 + count] = '"';
  printf("found at %ld\n", find_quote(text, sizeof text - count));
}
