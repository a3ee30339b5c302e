# Ultralytics (AGPL) is never a dependency. It gets an environment of its own, which borrows torch
# and OpenCV from .venv rather than install them again.
ULTRALYTICS_VENV ?= .venv/ultralytics
SITE_PACKAGES = -c "import sysconfig; print(sysconfig.get_path('purelib'))"

.PHONY: test-ultralytics
test-ultralytics: $(ULTRALYTICS_VENV)/ready  ## train Ultralytics on each YOLO export; run `make test` first
	FEGEN_ULTRALYTICS_PYTHON=$(abspath $(ULTRALYTICS_VENV))/bin/python \
		$(BIN)/pytest tests/stores/exports/test_ultralytics.py

$(ULTRALYTICS_VENV)/ready:
	@$(BIN)/python -c "import torchvision" || { echo "Run 'make test' first: it installs torch."; exit 1; }
	$(BIN)/python -m venv $(@D)
	$(BIN)/python $(SITE_PACKAGES) > "$$($(@D)/bin/python $(SITE_PACKAGES))/fegen.pth"
	$(@D)/bin/pip install --quiet requests polars matplotlib ultralytics-thop
	$(@D)/bin/pip install --quiet --no-deps "ultralytics>=8.4,<8.5"
	touch $@
