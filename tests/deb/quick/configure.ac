AC_INIT([gdb], [16.3])
AC_PROG_CC
AC_CACHE_CHECK([the answer], [gdb_cv_answer], [gdb_cv_answer=42])
# As in GDB, this one depends on another part of the tree.
AC_CACHE_CHECK([the format], [gdb_cv_var_elf], [gdb_cv_var_elf=$(cat "$srcdir/format")])
AC_DEFINE_UNQUOTED([ANSWER], [$gdb_cv_answer], [From a probe.])
AC_DEFINE_UNQUOTED([FORMAT], ["$gdb_cv_var_elf"], [From the tree.])
AC_DEFINE_UNQUOTED([PKGVERSION], ["$DEB_VERSION"], [As Debian sets it.])
AC_CONFIG_HEADERS([config.h])
AC_OUTPUT
