PYTHON ?= python3
STOCK_PYTHON ?= python3.10
BIN := .venv/bin
PLUGIN := --include-package bertmasker_plugin

.PHONY: install demo kit test pytest lint format test-gpu test-encoders test-install test-spark test-stock constraints

install: .venv/.installed

# torch comes first and alone, so that nothing else can choose its version.
.venv/.installed: setup.py constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt torch
	$(BIN)/pip install -q -c constraints.txt -e '.[dev,export,models]'
	$(BIN)/pip install -q -c constraints.txt --no-deps allennlp
	@# Kept off the path, for its test alone: AllenNLP would import all of it at every start.
	$(BIN)/pip install -q -c constraints.txt --no-deps --upgrade --target .venv/models allennlp-models
	touch $@

demo: install
	@echo "Training the paper's model, on MiniLM and 240 model-written reviews."
	@ALLENNLP_LOG_LEVEL=WARNING $(BIN)/allennlp train demo/demo.jsonnet -s runs/demo --force $(PLUGIN)
	@$(BIN)/python demo/show.py runs/demo/model.tar.gz

# All that the paper's command needs on a machine without a network. See docs/gpu.md.
kit: install
	$(BIN)/pip wheel -q -w kit/wheels -c constraints.txt torch .
	$(BIN)/pip wheel -q -w kit/wheels -c constraints.txt --no-deps allennlp
	$(BIN)/python offline/gather.py kit
	cp offline/activate.sh kit/

test: install
	$(MAKE) --no-print-directory -j2 lint pytest

# The test models are too small to gain from threads, so two files run side by side instead.
# Many tests compare to the last bit, which a GPU does not repeat.
pytest: install
	CUDA_VISIBLE_DEVICES= OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: install
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

test-gpu: install
	$(BIN)/pytest tests/models/test_bertmasker.py tests/nn/test_bert_layers.py tests/training/test_cuda_graphs.py

# The tests of tiny encoders again, on the real ones (1.4 GB).
test-encoders: install
	$(BIN)/pytest -m other_encoders

# examples/spark.py. It needs Java 17, and pyspark (450 MB) is kept off the path.
test-spark: install .venv/spark/.installed
	PYTHONPATH=$(CURDIR)/.venv/spark OMP_NUM_THREADS=1 $(BIN)/pytest -m spark tests/exporting/test_spark.py

.venv/spark/.installed: | install
	$(BIN)/pip install -q --upgrade --target .venv/spark pyspark==4.3.0
	touch $@

# The README's install lines, in new environments, from a wheel and from a git URL of HEAD.
test-install: install
	$(BIN)/pytest -m fresh_install

# The fixture experiment on the versions that AllenNLP itself pins.
test-stock: .venv-stock/.installed
	.venv-stock/bin/python tests/compat/check_untouched.py
	.venv-stock/bin/allennlp train fixtures/experiment.jsonnet -s runs/stock --force $(PLUGIN)
	.venv-stock/bin/allennlp predict runs/stock/model.tar.gz fixtures/reviews/dev.jsonl $(PLUGIN)

.venv-stock/.installed: setup.py
	test -x .venv-stock/bin/python || $(STOCK_PYTHON) -m venv .venv-stock
	.venv-stock/bin/pip install -q allennlp==2.10.1 'numpy<2' -e .
	touch $@

# Pins what .venv holds now.
constraints:
	{ $(BIN)/pip list --format=freeze --exclude-editable --exclude pip; \
	  $(BIN)/pip list --format=freeze --path .venv/models; } | sed 's/+.*//' > constraints.txt
