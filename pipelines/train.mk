# Training, and the first paper's comparisons; see docs/trainer.md and docs/results.md.
#   make train [OUT=store] [RUN=dir] [ARGS=...]
#   make experiment COCO=dir [PROTOCOL=reduced|fcn8s|paper] [REAL=frames.json] [EXPERIMENT=dir]
RUN ?= runs/$(notdir $(OUT:/=))
PROTOCOL ?= reduced
EXPERIMENT ?= out/experiment-$(basename $(notdir $(PROTOCOL)))

.PHONY: train experiment
train: .venv/.train
	$(BIN)/fegen-train fit "$(OUT)" "$(RUN)" $(ARGS)

experiment: .venv/.train
	$(if $(COCO),,$(error Name a COCO folder: make experiment COCO=dir))
	$(BIN)/python -m pipelines.segmentation.experiment "$(COCO)" "$(EXPERIMENT)" \
		--protocol "$(PROTOCOL)" $(if $(REAL),--real "$(REAL)") $(ARGS)
