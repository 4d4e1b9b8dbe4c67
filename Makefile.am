# One non-recursive build. Folders list their files in a module.am, by adding to these.
internal_sources =
cli_sources =
unit_sources =
nodist_internal_sources =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST =
EXTRA_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS = unit-tests

AM_CPPFLAGS = -include config.h -I$(top_srcdir) $(LIBRARY_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -fPIC -fvisibility=hidden -ffp-contract=off \
	$(WARNING_CFLAGS) $(SANITIZER_FLAGS)
AM_LDFLAGS = -pthread -Wl,--as-needed $(SANITIZER_FLAGS)
LDADD = libinternal.a $(LINKED_LIBS)

noinst_LIBRARIES = libinternal.a
libinternal_a_SOURCES = $(internal_sources)
nodist_libinternal_a_SOURCES = $(nodist_internal_sources)

bin_PROGRAMS = lariat
lariat_SOURCES = $(cli_sources)

unit_tests_SOURCES = $(unit_sources)
# Check comes first, because its calls of localtime_r are wrapped too: see runtime/js/watchdog.c.
unit_tests_LDADD = $(CHECK_LIBS) $(LDADD)

TESTS = unit-tests tests/conformance/run tests/e2e/run
AM_TESTS_ENVIRONMENT = export LARIAT='$(abs_builddir)/lariat' PYTHON='$(PYTHON)';

# Where the tests install the fake services if the source is read-only.
clean-local:
	rm -rf fakes

# Automake makes these first only for `all`, `check` and `install`.
$(libinternal_a_OBJECTS) $(lariat_OBJECTS) $(unit_tests_OBJECTS): | config.h $(BUILT_SOURCES)

# For tools that parse the sources themselves.
print-cppflags:
	@echo -include $(abs_builddir)/config.h -I$(abs_srcdir) -I$(abs_srcdir)/api \
	-I$(abs_builddir) $(LIBRARY_CFLAGS)

include grammar/module.am
include runtime/module.am
include compiler/module.am
include stdlib/module.am
include tools/module.am
include api/module.am
include server/module.am
include cli/module.am
include packaging/module.am
include tests/bench/module.am
include tests/fakes/module.am
include tests/fuzz/module.am
include tests/unit/module.am
