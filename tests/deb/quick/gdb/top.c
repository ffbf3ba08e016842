const char *version () { return PKGVERSION; }
