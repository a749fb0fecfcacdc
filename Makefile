# The everyday commands. Each installs what it lacks (Debian or Ubuntu) and then calls CMake, which also works
# on its own for those who bring their own dependencies.

BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_ARGS ?=
BENCH_ARGS ?=
PREFIX ?= /usr/local

EQUIPDE := $(abspath $(BUILD))/bin/equipde
COMPILE := cmake --build $(BUILD) --parallel $(JOBS)
# Tests run side by side, so their idle threads must sleep instead of spinning.
CTEST := OMP_WAIT_POLICY=passive ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error

DEMO_OPERATORS := trained.h5,fd2,iso2,fd4,iso4,fd8
PLATE_OPERATORS := $(DEMO_OPERATORS),se2-cnn
# $(call demo_comparison,EXAMPLE,OPERATORS)
demo_comparison = @printf '\n== examples/$1.toml ==\n' && cd $(BUILD)/demo && \
  "$(EQUIPDE)" compare "$(CURDIR)/examples/$1.toml" --operators $2 -o $1 --overwrite

.PHONY: program packages python-packages configure install demo test test-full lint roundness bench gpu-bundle clean
.NOTPARALLEL:

program: configure
	$(COMPILE) --target equipde

packages:
	@bash scripts/install.sh build

python-packages: packages
	@bash scripts/install.sh python

configure: packages
	CMAKE_GENERATOR=Ninja cmake -S . -B $(BUILD) $(CMAKE_ARGS)

install: program
	cmake --install $(BUILD) --prefix $(PREFIX)

demo: program
	@mkdir -p $(BUILD)/demo
	@cd $(BUILD)/demo && "$(EQUIPDE)" train -o trained.h5 --overwrite
	$(call demo_comparison,plate,$(PLATE_OPERATORS))
	$(call demo_comparison,broadband,$(DEMO_OPERATORS))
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

bench: python-packages configure
	@bash scripts/install.sh bench
	$(COMPILE) --target equipde equipde_python library_call
	PYTHONPATH=$(BUILD)/python .deps/bench/bin/python bench/speed/run.py --build $(BUILD) $(BENCH_ARGS)
	$(if $(BENCH_ARGS),,BUILD=$(BUILD) bash bench/layers/run.sh)

gpu-bundle: configure
	$(COMPILE) --target gpu-bundle

clean:
	cmake -E rm -rf $(BUILD)
