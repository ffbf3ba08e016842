#ifdef __clang__
#define COMPILER "clang"
#else
#define COMPILER "gcc"
#endif
int main () { printf ("%s %s %d %s\n", COMPILER, FORMAT, answer (), version ()); }
