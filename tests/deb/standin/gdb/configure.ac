PKG_CHECK_MODULES([AMD_DBGAPI], [amd-dbgapi >= 0.68.0])
