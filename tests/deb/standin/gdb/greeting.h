#define GREETING "upstream"
