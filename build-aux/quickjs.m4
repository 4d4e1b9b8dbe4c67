# Looks for the static library of QuickJS, which is optional and has no pkg-config file.
# Sets QUICKJS_PREFIX (`no` if there is none), QUICKJS_CFLAGS, QUICKJS_LIBS and HAVE_QUICKJS.
AC_ARG_WITH([quickjs],
  [AS_HELP_STRING([--with-quickjs=PREFIX], [run JavaScript functions (default: if it is found)])])
AS_CASE([$with_quickjs],
  [no], [quickjs_prefixes=],
  ['' | yes], [quickjs_prefixes='quickjs /usr/local /usr'],
  [quickjs_prefixes=$with_quickjs])

AC_MSG_CHECKING([for QuickJS])
QUICKJS_PREFIX=no
for quickjs_prefix in $quickjs_prefixes; do
  for quickjs_folder in lib lib64 "lib/$($CC -print-multiarch 2>/dev/null)"; do
    AS_IF([test -f "$quickjs_prefix/include/quickjs/quickjs.h" &&
           test -f "$quickjs_prefix/$quickjs_folder/quickjs/libquickjs.a"],
      [QUICKJS_PREFIX=$(cd "$quickjs_prefix" && pwd)
       QUICKJS_CFLAGS="-I$QUICKJS_PREFIX/include/quickjs"
       QUICKJS_LIBS="$QUICKJS_PREFIX/$quickjs_folder/quickjs/libquickjs.a -lm"
       break 2])
  done
done
AC_MSG_RESULT([$QUICKJS_PREFIX])
AS_IF([test "$QUICKJS_PREFIX" = no && test "${with_quickjs:-no}" != no],
  [AC_MSG_ERROR([QuickJS was not found; see docs/javascript.md])])

AC_SUBST([QUICKJS_PREFIX])
AC_SUBST([QUICKJS_LIBS])
AM_CONDITIONAL([HAVE_QUICKJS], [test "$QUICKJS_PREFIX" != no])
