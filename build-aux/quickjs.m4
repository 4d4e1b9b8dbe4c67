# Looks for the static library of QuickJS, which is optional and has no pkg-config file.
# Sets QUICKJS_PREFIX (`no` if there is none), QUICKJS_CFLAGS, QUICKJS_LIBS and HAVE_QUICKJS.
# LIBRARY_HAS_QUICKJS says that it can also go into a shared library, which needs -fPIC.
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
       QUICKJS_LIBS="-Wl,--wrap=localtime_r $QUICKJS_LIBS"
       break 2])
  done
done
AC_MSG_RESULT([$QUICKJS_PREFIX])
AS_IF([test "$QUICKJS_PREFIX" = no && test "${with_quickjs:-no}" != no],
  [AC_MSG_ERROR([QuickJS was not found; see docs/javascript.md])])

quickjs_is_shareable=no
AS_IF([test "$QUICKJS_PREFIX" != no],
  [AC_MSG_CHECKING([whether QuickJS can go into a shared library])
   quickjs_old_libs=$LIBS
   LIBS="-shared -Wl,-u,JS_NewRuntime $QUICKJS_LIBS"
   AC_LINK_IFELSE([AC_LANG_PROGRAM], [quickjs_is_shareable=yes])
   LIBS=$quickjs_old_libs
   AC_MSG_RESULT([$quickjs_is_shareable])])
AM_CONDITIONAL([LIBRARY_HAS_QUICKJS], [test "$quickjs_is_shareable" = yes])

AC_SUBST([QUICKJS_PREFIX])
AC_SUBST([QUICKJS_LIBS])
AM_CONDITIONAL([HAVE_QUICKJS], [test "$QUICKJS_PREFIX" != no])
