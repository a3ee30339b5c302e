# The second paper's comparison; see docs/classification.md.
#   make classification FOLDERS=class-folders [CLASSIFICATION=out-dir] [ARGS=...]
CLASSIFICATION ?= out/classification

.PHONY: classification
classification: .venv/.train  ## compare ResNet-50 with sRD-SIFT + SVM on FOLDERS
	$(if $(FOLDERS),,$(error Name a folder with one sub-folder a class: make classification FOLDERS=dir))
	$(BIN)/python -m pipelines.classification.compare "$(FOLDERS)" "$(CLASSIFICATION)" $(ARGS)
