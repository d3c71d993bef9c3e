PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: run test lint speed

run: $(INSTALLED)
	$(BIN)/python -m greenroom serve $(ARGS)

test: $(INSTALLED)
	$(BIN)/python -m pytest $(ARGS)

speed: $(INSTALLED)
	$(BIN)/python -m pip install --quiet -c constraints.txt --group $(if $(QUICK),speed,speed-peers)
	$(BIN)/python -m benchmarks.speed $(if $(QUICK),--quick) $(ARGS)

# mypy and import-linter do not follow __path__, so they read links laid out like the wheel.
lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf .shape && mkdir -p .shape/greenroom
	ln -s $(addprefix ../../,$(wildcard greenroom/*.py) core storage ui) .shape/greenroom
	cd .shape && ../$(BIN)/mypy --config-file ../pyproject.toml --cache-dir ../.mypy_cache -p greenroom
	cd .shape && ../$(BIN)/lint-imports ../pyproject.toml --no-cache

$(INSTALLED): requirements.txt constraints.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet 'pip>=25.1'
	$(BIN)/python -m pip install --quiet -c constraints.txt -r requirements.txt --group dev
	touch $@
