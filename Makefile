# Needs Python 3.10 or newer. .ci/packages adds what the system lacks, and all else goes into .venv.
PYTHON ?= python3
DEVICE ?= cpu
BENCHMARK ?= boost

BIN := $(CURDIR)/.venv/bin
SBT := $(BIN)/python $(CURDIR)/project/sbt.py
export PATH := $(BIN):$(PATH)

VENV := .venv/installed
CLASSES := $(CURDIR)/.venv/classes.jsa
WRAPPERS := python/lightgbm_spark/_generated.py
JVM_SOURCES := $(shell find native-loader/src/main scala/src/main -type f) \
	build.sbt $(wildcard project/*.scala project/*.py) native/lightgbm.lock LICENSE NOTICE
CPP_SOURCES := $(shell find benchmarks native tests -name '*.h' -o -name '*.cpp' -o -name '*.cu' -o -name '*.cuh')
# Every layer, without the tests that start processes of their own or need much data.
QUICK := $(addprefix tests/,inputs/test_matching.py inputs/test_going_on.py hard/test_properties.py \
	hard/test_reported_cases.py) \
	$(patsubst %,tests/test_%.py,architecture devices equals_lightgbm models overwriting params \
	plain_columns reading saving scoring settings shap synapseml validation wrappers) \
	$(patsubst %,tests/native/test_%.py,booster metrics same_bits same_splits through_spark \
	workers_through_spark)
PYTEST := JAVA_TOOL_OPTIONS="-XX:SharedArchiveFile=$(CLASSES) -Xlog:cds*=off $$JAVA_TOOL_OPTIONS" \
	$(BIN)/pytest --numprocesses 2

.PHONY: build packages demo examples publish-local test test-quick test-scala test-suite test-short test-sparks test-gpu test-dist test-hard bench lint format wheel dist

# A second make, because the first has looked for the wrappers before the installation made them.
build: $(VENV)
	@$(MAKE) --no-print-directory --silent $(WRAPPERS)

demo: build
ifeq ($(DEVICE),cuda)
	$(BIN)/lightgbm-spark build-native --architectures native
endif
	$(BIN)/python examples/flights.py --device $(DEVICE)

publish-local: $(VENV)
	$(SBT) +publishLocal

examples: build publish-local
	cd examples/scala && $(SBT) +package

packages:
	PYTHON=$(PYTHON) .ci/packages

test: packages examples
	$(MAKE) --jobs 2 test-scala $(CLASSES)
	$(MAKE) --jobs 2 test-suite test-short

test-quick: packages build $(CLASSES)
	$(PYTEST) $(QUICK)

test-scala:
	$(SBT) +test

# These two run side by side, and the suite in two processes, since tests often wait for Spark.
test-suite: $(CLASSES)
	$(PYTEST) --ignore tests/gpu --ignore tests/dist

test-short:
	@log=$$($(BIN)/python project/sparks.py --short 2>&1); status=$$?; echo "$$log"; exit $$status

test-sparks: packages examples
	$(BIN)/python project/sparks.py $(SPARKS)

# What takes too long for every change: the readers under many mutations, and the sanitizers.
test-hard: packages examples
	MUTATIONS=100000 $(SBT) 'spark/testOnly *MutationSuite'
	$(BIN)/python project/sanitized.py

test-dist: dist
	$(BIN)/pytest tests/dist $(OPTIONS)

test-gpu: packages examples
	$(BIN)/pip install nvidia-nccl-cu12
	$(BIN)/lightgbm-spark build-native --architectures native
	$(BIN)/pytest --gpu tests/cluster tests/native tests/gpu

bench: DEVICE = cuda
bench: build
	$(BIN)/pip install --editable '.[dev,bench]'
	test $(DEVICE) = cpu || $(BIN)/lightgbm-spark build-native --architectures native
	$(BIN)/python benchmarks/$(BENCHMARK).py $(OPTIONS)

lint: build
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(CPP_SOURCES)
	$(SBT) scalafmtCheckAll scalafmtSbtCheck
	.ci/lint-deployment

format: $(VENV)
	$(BIN)/ruff format
	$(BIN)/clang-format -i $(CPP_SOURCES)
	$(SBT) scalafmtAll scalafmtSbt spark/generateReference

wheel: $(VENV)
	$(BIN)/pip wheel --no-deps --wheel-dir dist .

dist: build
	$(BIN)/python project/dist.py dist

# Installing builds the jars and the wrappers too.
$(VENV): pyproject.toml VERSION
	PYTHON=$(PYTHON) .ci/packages build
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --editable '.[dev]'
	touch $@

$(WRAPPERS): $(JVM_SOURCES)
	$(BIN)/python project/build.py

$(CLASSES): $(VENV)
	$(BIN)/python tests/class_archive.py $@
