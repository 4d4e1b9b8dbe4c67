# One non-recursive build. Each folder lists its own files in a module.am, by adding to these.
internal_sources = stdlib/registry.c
cli_sources = cli/command.h cli/main.c cli/options.c
unit_sources = tests/unit/main.c tests/unit/support.c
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
unit_tests_LDADD = $(LDADD) $(CHECK_LIBS)

TESTS = unit-tests tests/conformance/run tests/e2e/run
AM_TESTS_ENVIRONMENT = export LARIAT='$(abs_builddir)/lariat' PYTHON='$(PYTHON)';

# Where the tests install the fake services if the source is read-only.
clean-local:
	rm -rf fakes

# Automake makes BUILT_SOURCES first only for `all`, `check` and `install`.
$(libinternal_a_OBJECTS) $(lariat_OBJECTS) $(unit_tests_OBJECTS): | $(BUILT_SOURCES)

# For tools that parse the sources themselves.
print-cppflags:
	@echo -include $(abs_builddir)/config.h -I$(abs_srcdir) -I$(abs_srcdir)/api \
	-I$(abs_builddir) $(LIBRARY_CFLAGS)

include grammar/recipe/module.am
include grammar/expression/module.am
include compiler/module.am
include compiler/expression/module.am
include compiler/lint/module.am
include compiler/fusion/module.am
include runtime/core/module.am
include runtime/core/number/module.am
include runtime/core/schema/module.am
include runtime/core/text/module.am
include runtime/core/time/module.am
include runtime/codec/module.am
include runtime/codec/avro/module.am
include runtime/codec/protobuf/module.am
include runtime/codec/table/module.am
include runtime/net/module.am
include runtime/vm/module.am
include runtime/vm/expression/module.am
include runtime/vm/file/module.am
include runtime/stream/module.am
include runtime/stream/pipeline/module.am
include runtime/connectors/module.am
include runtime/connectors/google/module.am
include runtime/connectors/kafka/module.am
include runtime/js/module.am
include stdlib/binary/module.am
include stdlib/columns/module.am
include stdlib/csv/module.am
include stdlib/dates/module.am
include stdlib/formats/module.am
include stdlib/json/module.am
include stdlib/lookups/module.am
include stdlib/numbers/module.am
include stdlib/paths/module.am
include stdlib/quality/module.am
include stdlib/rows/module.am
include stdlib/strings/module.am
include stdlib/text/module.am
include stdlib/values/module.am
include api/module.am
include api/library.am
include cli/compile/module.am
include cli/lint/module.am
include cli/run/module.am
include cli/server/module.am
include cli/test/module.am
include packaging/module.am
include tests/bench/module.am
include tests/fakes/module.am
include tests/fuzz/module.am
