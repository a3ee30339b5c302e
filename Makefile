# make dataset CAMERA=gopro [COCO=dir] [OUT=dir] [FORMAT=png|jpg|zarr] [ARGS="--variants 10"]

PYTHON ?= python3
CAMERA ?= gopro
FORMAT ?= png
BIN = .venv/bin
SAMPLE = data/sample

# Not every shell expands a ~ after `NAME=`.
home = $(if $(filter ~/%,$(firstword $1)),$(HOME)$(patsubst ~/%,/%,$1),$1)
CAMERA_NAME = $(basename $(notdir $(lastword $(CAMERA))))
OUT ?= out/$(CAMERA_NAME)$(if $(COCO),,-sample)$(if $(filter-out png,$(FORMAT)),-$(FORMAT))
override COCO := $(call home,$(COCO))
override OUT := $(call home,$(OUT))
override CAMERA := $(call home,$(CAMERA))

GENERATE = $(BIN)/fegen generate "$(or $(COCO),$(SAMPLE))" "$(OUT)" --camera "$(CAMERA)" \
	--classes blott16 --format $(FORMAT) $(ARGS)

.PHONY: help dataset generate source coco install test lint bench
# The steps of one goal depend on each other's order, and each already uses every core.
.NOTPARALLEL:

help:
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | awk -F':.*## ' '{printf "make %-18s %s\n", $$1, $$2}'

dataset: source $(if $(CLUSTER),submit-$(CLUSTER),generate)  ## render COCO=dir, or a small sample, through CAMERA
ifeq ($(COCO),)
	@echo
	@echo "That was the built-in sample. For real COCO:"
	@echo "  make coco                                    # download it (20 GB) to data/coco"
	@echo "  make dataset CAMERA=$(CAMERA) COCO=data/coco     # or COCO=your own copy"
endif

source: .venv/.installed $(if $(CLUSTER),.venv/.cluster)
	@$(if $(COCO),,$(BIN)/fegen data sample $(SAMPLE))

generate:
	$(GENERATE)
	@echo "(Here, \`fegen\` is $(BIN)/fegen; or run \`source $(BIN)/activate\` first.)"

coco: .venv/.installed  ## download COCO to data/coco, or to COCO=dir; run it again to resume
	$(BIN)/fegen data coco "$(or $(COCO),data/coco)" $(ARGS)

install: .venv/.installed  ## only set up .venv, without torch

test: .venv/.test  ## run every test; FEGEN_TEST_DATA=dir adds those on real data
	$(BIN)/pytest --numprocesses auto --dist worksteal $(ARGS)

lint: .venv/.test  ## ruff, mypy and the import rules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed  ## time whole jobs on COCO=dir beside a tuned OpenCV script
	$(if $(COCO),,$(error Name a COCO folder of 200 photographs or more: make bench COCO=dir))
	$(BIN)/python -m tests.benchmarks.generate "$(COCO)" --camera "$(CAMERA)" $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "fegen needs Python 3.11 or newer. Name one: make ... PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.installed: setup.cfg | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[sample]"
	@touch $@

.venv/.cluster .venv/.train: .venv/.%: .venv/.installed
	$(BIN)/pip install --quiet --editable ".[$*]"
	@touch $@

# The oracles bring an OpenCV of their own, so they live apart.
.venv/.test: .venv/.installed tests/oracles.txt
	$(BIN)/pip install --quiet --editable ".[sample,cluster,train,test]"
	$(BIN)/pip install --quiet --upgrade --no-deps --target .venv/oracles -r tests/oracles.txt
	@touch $@

include pipelines/*.mk
