# The front door. CMake does the building.
#
#   make          build build/keeper-bench; installs nothing
#   make install  install under PREFIX (/usr/local); DESTDIR stages it elsewhere
#   make package  build a Debian package in PACKAGE_DIR (build), in the name of MAINTAINER
#   make demo     benchmark a temporary ZooKeeper
#   make test     run all tests, also under the sanitizers
#   make bench    measure this program's own cost beside other clients
#   make fuzz     run each fuzzer for FUZZ_SECONDS
#   make test-clickhouse   check the Keeper double with the real ClickHouse client (needs npm)
#   make lint     check formatting, static analysis, warnings and types
#   make format   reformat the C files

PREFIX ?= /usr/local
PACKAGE_DIR ?= build
MAINTAINER ?= keeper-bench project <packages@keeper-bench.invalid>
PYTHON ?= /usr/bin/python3
FUZZ_SECONDS ?= 60
JOBS ?= $(shell nproc)
# Most tests wait more than they compute. With more workers, the load threads under test stall.
TEST_WORKERS ?= $(shell echo $$((2 * $(JOBS) < 16 ? 2 * $(JOBS) : 16)))
MAKEFLAGS += --no-print-directory
export PYTHONPYCACHEPREFIX = $(CURDIR)/build/pycache
unexport PYTHONDONTWRITEBYTECODE

MEMORY_SANITIZERS = address,undefined
FUZZ_SANITIZERS = fuzzer-no-link,$(MEMORY_SANITIZERS)
C_FILES = $(shell find src tests bench packaging -name '*.[ch]')
SHELL_FILES = .ci/run $(wildcard scripts/*.sh examples/*.sh deploy/*.sh deploy/*.sbatch packaging/*.bash.in)
DEBIAN_NODE = NODE_PATH=/usr/share/nodejs /usr/bin/node
LINT_OPTIONS = -DWERROR=ON -DCMAKE_BUILD_TYPE=RelWithDebInfo

# Under sudo, build as the folder's owner, or that user's next build would meet root's files.
AS_OWNER = $(shell folder=$(firstword $(wildcard build) .); [ "$$(id -u)" != 0 ] || \
	[ -O $$folder ] || stat -c 'setpriv --reuid=%u --regid=%g --clear-groups' $$folder)

# $(call build,FOLDER,CMAKE OPTIONS,TARGETS)
build = cmake -S . -B $(1) $(2) --log-level=WARNING >/dev/null && \
	cmake --build $(1) -j $(JOBS) --target $(3)

# $(call sanitize,SANITIZERS). Their reports need only line numbers, which compile sooner.
sanitize = -DSANITIZE=$(1) -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-g1

# $(call check,FOLDER,CMAKE OPTIONS,PYTEST OPTIONS)
check = $(call build,$(1),$(2),test-programs) && \
	ctest --test-dir $(1)/tests --output-on-failure --no-tests=error -j $(JOBS) && \
	$(PYTHON) -m pytest -q -n $(TEST_WORKERS) --dist=loadfile --build-dir=$(1) $(3)

.PHONY: all install package demo test test-clickhouse fuzz bench lint format clean

all:
	@scripts/packages.sh check build
	@$(call build,build,,all)

# Installing from the subfolder keeps CMake from writing a manifest into build/.
install:
	@$(AS_OWNER) $(MAKE) all
	@umask 022 && DESTDIR="$(DESTDIR)" cmake --install build/packaging --prefix "$(PREFIX)" --strip

package:
	@scripts/packages.sh install build package
	@$(call build,build,,all)
	@umask 022 && cpack --config build/CPackConfig.cmake -B "$(PACKAGE_DIR)" \
		-D CPACK_PACKAGE_CONTACT="$(MAINTAINER)"
	@rm -rf "$(PACKAGE_DIR)/_CPack_Packages"

demo:
	@scripts/packages.sh install build demo
	@$(call build,build,,keeper-bench)
	@$(PYTHON) scripts/demo.py

test:
	@scripts/packages.sh install build demo package test
	@$(call check,build,,)
	@$(call check,build/asan,$(call sanitize,$(MEMORY_SANITIZERS)),)
	@$(call check,build/tsan,$(call sanitize,thread),-m threaded)

test-clickhouse:
	@scripts/packages.sh install build demo test
	test -d build/chdb/node_modules/chdb || npm install --prefix build/chdb chdb@3.4.0
	NODE_PATH=$(CURDIR)/build/chdb/node_modules $(PYTHON) -m pytest -q tests/clickhouse/check_*.py

fuzz:
	@scripts/packages.sh install build fuzz
	@$(call build,build/fuzz,-DCMAKE_C_COMPILER=clang -DSANITIZE=$(FUZZ_SANITIZERS),fuzzers)
	@cd build/fuzz && for name in $(basename $(notdir $(wildcard tests/fuzz/fuzz_*.c))); do \
		mkdir -p corpus/$$name && \
		tests/fuzz/$$name -max_total_time=$(FUZZ_SECONDS) -verbosity=0 -print_final_stats=1 \
			-max_len=40000 corpus/$$name $(CURDIR)/tests/data || exit 1; \
	done

bench:
	@scripts/packages.sh install build demo bench
	@$(call build,build,,bench-programs)
	@PYTHONPATH=scripts $(PYTHON) bench/bench.py $(ONLY)

lint:
	@scripts/packages.sh install build lint
	@clang-format --dry-run -Werror $(C_FILES)
	@CC=gcc $(call build,build/lint,$(LINT_OPTIONS),all)
	@CC=clang $(call build,build/lint-clang,$(LINT_OPTIONS),all)
	@printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P $(JOBS) -n 4 clang-tidy --quiet -p build/lint
	shellcheck $(SHELL_FILES)
	$(DEBIAN_NODE) /usr/bin/eslint --format unix src scripts
	$(DEBIAN_NODE) scripts/lint_css.js src/report/html/*.css
	luacheck --quiet examples/scenarios
	$(PYTHON) -m flake8
	$(PYTHON) -m mypy

format:
	@clang-format -i $(C_FILES)

clean:
	rm -rf build
