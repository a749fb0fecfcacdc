# The everyday commands. Each installs what it lacks (Debian or Ubuntu) and then calls CMake, which also works
# on its own for those who bring their own dependencies.

BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_ARGS ?=

EQUIPDE := $(abspath $(BUILD))/bin/equipde
COMPILE := cmake --build $(BUILD) --parallel $(JOBS)
# Tests run side by side, so their idle threads must sleep instead of spinning.
CTEST := OMP_WAIT_POLICY=passive ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error
DEMO_OPERATORS := trained.h5,fd2,iso2,fd4,iso4,fd8

.PHONY: program packages python-packages configure demo test test-full lint roundness bench gpu-bundle clean
.NOTPARALLEL:

program: configure
	$(COMPILE) --target equipde

packages:
	@bash scripts/install.sh build

python-packages: packages
	@bash scripts/install.sh python

configure: packages
	CMAKE_GENERATOR=Ninja cmake -S . -B $(BUILD) $(CMAKE_ARGS)

demo: program
	@mkdir -p $(BUILD)/demo
	@cd $(BUILD)/demo && "$(EQUIPDE)" train -o trained.h5 --overwrite
	@cd $(BUILD)/demo && for case in plate broadband; do \
	  printf '\n== examples/%s.toml ==\n' $$case; \
	  "$(EQUIPDE)" compare "$(CURDIR)/examples/$$case.toml" --operators $(DEMO_OPERATORS) \
	    -o $$case --overwrite || exit; \
	done
	@printf '\nThe model, tables and pictures are in %s.\n' $(BUILD)/demo

roundness: program
	@bash scripts/roundness.sh "$(EQUIPDE)" $(BUILD)/roundness

test: python-packages configure
	$(COMPILE)
	$(CTEST) --exclude-regex '(^|[./])Slow[^.]*\.'

test-full: python-packages configure
	$(COMPILE)
	$(CTEST)

lint: python-packages configure
	@bash scripts/install.sh lint
	bash scripts/lint.sh $(BUILD) $(JOBS)

bench: program
	@bash scripts/install.sh bench
	@bash scripts/install.sh peers bench bench/requirements.txt
	.deps/bench/bin/python bench/stepping_rates.py --program "$(EQUIPDE)"

gpu-bundle: configure
	$(COMPILE) --target gpu-bundle

clean:
	cmake -E rm -rf $(BUILD)
