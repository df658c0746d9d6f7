PYTHON ?= python3
# A torchvision build works only with its own torch, so the two are pinned together.
TORCH ?= torch==2.14.1 torchvision==0.29.1

SCAN_TESTS = tests/core tests/model tests/reading tests/writing tests/validation tests/evidence \
	--ignore tests/evidence/photos --ignore tests/evidence/test_dermoscopy.py --ignore tests/validation/test_study.py \
	-k "not recompressed_photograph and not segment_spares"

.PHONY: demo test lint lowest

demo: .venv-demo/ready
	.venv-demo/bin/pellucid demo --out demo-output

test: .venv/ready
	OMP_NUM_THREADS=1 .venv/bin/pytest --numprocesses 2 --dist loadfile

lint: .venv/ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

# uv, since pip cannot resolve to the lowest versions.
lowest:
	$(PYTHON) -m venv --clear .venv-lowest
	.venv-lowest/bin/pip install --quiet uv
	.venv-lowest/bin/uv pip install --quiet --python .venv-lowest --resolution lowest-direct --editable ".[cluster]" \
		"pytest>=8.3" "hypothesis>=6.120"
	.venv-lowest/bin/pytest $(SCAN_TESTS)

# Without torch, so that a first look takes a minute and downloads no weights.
.venv-demo/ready: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet --editable .
	touch $@

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet $(TORCH) --editable ".[dev]"
	touch $@
