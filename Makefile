PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: run test lint speed

INSTALL := $(BIN)/python -m pip install -c constraints.txt
# A model on a server needs no torch, which is most of the download.
ON_A_SERVER := $(GREENROOM_BASE_URL)$(findstring --base-url,$(ARGS))

run: $(if $(ON_A_SERVER),.venv/client,.venv/local)
	$(BIN)/python -m greenroom serve $(ARGS)

test: $(INSTALLED)
	$(BIN)/python -m pytest -n auto --dist loadfile $(if $(QUICK),-m 'not slow and not real_model') $(ARGS)

speed: $(INSTALLED)
	$(INSTALL) --quiet --group speed
	$(BIN)/python -m benchmarks.speed $(if $(QUICK),--quick) $(ARGS)

# mypy and import-linter do not follow __path__, so they read links laid out like the wheel.
lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf .shape && mkdir -p .shape/greenroom
	ln -s $(addprefix ../../,$(wildcard greenroom/*.py) core storage ui) .shape/greenroom
	cd .shape && ../$(BIN)/mypy --config-file ../pyproject.toml --cache-dir ../.mypy_cache -p greenroom
	cd .shape && ../$(BIN)/lint-imports ../pyproject.toml --no-cache

.venv/client: requirements.txt constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --quiet 'pip>=25.1'
	sed '/^# The local engine/,$$d' requirements.txt > .venv/requirements.txt
	$(INSTALL) -r .venv/requirements.txt
	touch $@

.venv/local: .venv/client
	$(INSTALL) -r requirements.txt
	-$(INSTALL) --only-binary :all: xllamacpp
	touch $@

$(INSTALLED): .venv/local pyproject.toml
	$(INSTALL) --quiet --group dev
	touch $@
