# The front door. CMake does the building.
#
#   make          build build/keeper-bench; installs nothing
#   make demo     benchmark a temporary ZooKeeper
#   make test     run all tests, also under the sanitizers
#   make bench    measure this program's own cost beside other clients
#   make lint     check formatting, static analysis, warnings and types
#   make format   reformat the C files

PYTHON ?= /usr/bin/python3
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory
export PYTHONDONTWRITEBYTECODE = 1

C_FILES = $(shell find src tests bench -name '*.[ch]')

# $(call build,FOLDER,CMAKE OPTIONS,TARGETS)
build = cmake -S . -B $(1) $(2) --log-level=WARNING >/dev/null && \
	cmake --build $(1) -j $(JOBS) --target $(3)

# $(call check,FOLDER,CMAKE OPTIONS,PYTEST OPTIONS)
check = $(call build,$(1),$(2),test-programs) && \
	ctest --test-dir $(1)/tests --output-on-failure --no-tests=error -j $(JOBS) && \
	$(PYTHON) -m pytest -q --build-dir $(1) $(3)

.PHONY: all demo test bench lint format clean

all:
	@scripts/packages.sh check build
	@$(call build,build,,keeper-bench)

demo:
	@scripts/packages.sh install build demo
	@$(call build,build,,keeper-bench)
	@$(PYTHON) scripts/demo.py

test:
	@scripts/packages.sh install build demo test
	@$(call check,build,,)
	@$(call check,build/asan,-DSANITIZE=address$(COMMA)undefined,)
	@$(call check,build/tsan,-DSANITIZE=thread,-m threaded)

bench:
	@scripts/packages.sh install build demo bench
	@$(call build,build,,bench-programs)
	@PYTHONPATH=scripts $(PYTHON) bench/bench.py $(ONLY)

lint:
	@scripts/packages.sh install build lint
	@clang-format --dry-run -Werror $(C_FILES)
	@$(call build,build/lint,-DWERROR=ON -DCMAKE_BUILD_TYPE=RelWithDebInfo,keeper-bench)
	@printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P $(JOBS) -n 4 clang-tidy --quiet -p build/lint
	$(PYTHON) -m flake8
	$(PYTHON) -m mypy

format:
	@clang-format -i $(C_FILES)

clean:
	rm -rf build

COMMA = ,
