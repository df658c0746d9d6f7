PYTHON ?= python$(shell cat .python-version)
# A torchvision build works only with its own torch, so the two are pinned together.
TORCH ?= torch==2.16.0 torchvision==0.29.2

.PHONY: demo test lint

demo: .venv-demo/ready
	.venv-demo/bin/pellucid demo --out demo-output

test: .venv/ready
	OMP_NUM_THREADS=1 .venv/bin/pytest --numprocesses 2 --dist loadfile

lint: .venv/ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

# Without torch, so that a first look takes a minute and downloads no weights.
.venv-demo/ready: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet --editable .
	touch $@

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet $(TORCH) --editable ".[dev]"
	touch $@
