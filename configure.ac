AC_INIT([lariat], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux/autotools])
AC_CONFIG_HEADERS([config.h])
AC_CONFIG_SRCDIR([runtime/vm/opcodes.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

: "${CFLAGS=-O2 -g}"
: "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AC_PROG_RANLIB
AM_PROG_AR
AC_C_BIGENDIAN([AC_MSG_ERROR([lariat needs a little-endian processor])])

AC_CHECK_PROG([FLEX], [flex], [flex])
AC_CHECK_PROG([BISON], [bison], [bison])
AS_IF([test -z "$FLEX" || test -z "$BISON"], [AC_MSG_ERROR([lariat needs flex and bison])])

AC_CACHE_CHECK([for a Python with pytest], [ac_cv_path_PYTHON],
  [AC_PATH_PROGS_FEATURE_CHECK([PYTHON], [python3],
    [$ac_path_PYTHON -c 'import pytest, xdist' 2>/dev/null &&
       ac_cv_path_PYTHON=$ac_path_PYTHON ac_path_PYTHON_found=:],
    [ac_cv_path_PYTHON=python3], [/usr/bin$PATH_SEPARATOR$PATH])])
AC_SUBST([PYTHON], [$ac_cv_path_PYTHON])

PKG_CHECK_MODULES([LINKED], [jansson libpcre2-8 icu-uc icu-i18n openssl gmp zlib libnghttp2])
PKG_CHECK_MODULES([CHECK], [check], [], [AC_MSG_WARN([the unit tests need Check])])
LINKED_LIBS="$LINKED_LIBS -lm"
AC_SEARCH_LIBS([dlopen], [dl])

# These are loaded on first use (runtime/base/library.h), so only their names are recorded.
PKG_CHECK_MODULES([LOADED], [libcurl libxml-2.0 libzip libmd libmicrohttpd rdkafka libzstd liblzma])
AC_CHECK_HEADER([bzlib.h], [], [AC_MSG_ERROR([lariat needs the headers of bzip2])])
AC_CHECK_HEADER([snappy-c.h], [], [AC_MSG_ERROR([lariat needs the headers of Snappy])])
# Without one of these, its databases are refused by name.
m4_foreach_w([client], [libpq libmariadb odbc], [
  PKG_CHECK_MODULES(m4_toupper(client), client,
    [AC_DEFINE([LR_HAS_]m4_toupper(client), [1], [Whether ]client[ has its headers here.])
     LOADED_CFLAGS="$LOADED_CFLAGS $]m4_toupper(client)[_CFLAGS"],
    [AC_MSG_WARN([building without ]client)])
  AM_CONDITIONAL([HAS_]m4_toupper(client), [test -n "$]m4_toupper(client)[_LIBS"])])
AC_CHECK_TOOL([OBJCOPY], [objcopy])
AC_CHECK_TOOL([OBJDUMP], [objdump])
m4_foreach_w([library], [libcurl libxml2 libzip libmd libmicrohttpd librdkafka libpq libmariadb libodbc
  libzstd liblzma libbz2 libsnappy], [
  soname=$($OBJDUMP -p "$($CC $LDFLAGS -print-file-name=library.so)" | sed -n 's/^ *SONAME *//p')
  AC_DEFINE_UNQUOTED([LR_SONAME_]m4_toupper(library), ["${soname:-library.so}"],
    [The file that holds ]library[.])])

m4_include([build-aux/quickjs.m4])

LIBRARY_CFLAGS=$(echo " $LINKED_CFLAGS $LOADED_CFLAGS $CHECK_CFLAGS $QUICKJS_CFLAGS" |
  sed 's| -I/usr/include/[[^ ]]*-linux-[[^ ]]*||g; s| -I| -isystem |g')
AC_SUBST([LIBRARY_CFLAGS])

WARNING_CFLAGS='-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wundef'
WARNING_CFLAGS="$WARNING_CFLAGS -Wno-missing-field-initializers"
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers=LIST], [build with -fsanitize=LIST (address,undefined)])])
AS_CASE([$enable_sanitizers],
  ['' | no], [],
  [AS_IF([test "$enable_sanitizers" = yes], [enable_sanitizers=address,undefined])
   SANITIZER_FLAGS="-fsanitize=$enable_sanitizers -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AC_SUBST([SANITIZER_FLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
