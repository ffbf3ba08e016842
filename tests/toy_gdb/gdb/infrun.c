int answer () { return 42 + EXTRA; }

const char *precise_memory () { return "off"; }
