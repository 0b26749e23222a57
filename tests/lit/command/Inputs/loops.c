#include <stdio.h>
#include <string.h>

__attribute__((noinline)) size_t common_prefix(const char *a, const char *b, size_t limit) {
    size_t length = 0;
    while (length < limit && a[length] == b[length])
        length++;
    return length;
}

int main(int count, char **words) {
    for (int i = 1; i < count; i++)
        printf("<b>%s</b>\n", words[i]);
    char a[300], b[300];
    memset(a, 'a', sizeof a);
    memset(b, 'a', sizeof b);
    b[200 + count] = 'b';
    printf("prefix %zu\n", common_prefix(a, b, sizeof a - count));
    return 0;
}
