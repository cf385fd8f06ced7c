PYTHON ?= python3
BIN := .venv/bin
SOURCES := $(sort $(shell find crdt node cli -name '*.py' -o -path '*/static/*'))
# The editable install is a tree of links, so it is made again whenever a source file comes or goes.
LINKED := .venv/.linked-$(firstword $(shell echo $(SOURCES) | cksum))

# These need a program other than Python, so `make test-real` runs them.
OUTSIDE_TESTS := tests/real tests/node/dashboard tests/faults/test_network.py

TAILSCALE_VERSION := v1.102.5
# The build leaves out the parts of Tailscale that probe the surrounding network or change the machine's DNS
# settings, and some large parts that have nothing to do with carrying connections.
TAILSCALE_OMITS := aws captiveportal clientupdate cloud debugportmapper dns drive flashappliance kube \
	networkmanager portmapper resolved systray tpm webclient
TAILSCALE_BUILT := .built-$(firstword $(shell echo $(TAILSCALE_VERSION) $(TAILSCALE_OMITS) | cksum))

TYPESCRIPT_VERSION := 7.1.2
TYPESCRIPT := .real/typescript-$(TYPESCRIPT_VERSION)
TSC := $(TYPESCRIPT)/node_modules/.bin/tsc

.PHONY: install run test test-real tailscale lint format fuzz fuzz-bugs fuzz-gossip crashes soak bench docs lock clean

install: $(LINKED)

run: install
	$(BIN)/hivenode init --if-missing
	$(BIN)/hivenode serve

# Tests start hundreds of processes, which must not each compile the source.
test: install
	$(BIN)/python -m compileall -q build
	$(BIN)/pytest -q -rfEs -n 4 $(OUTSIDE_TESTS:%=--ignore %)

# These tests run real Tailscale, which is built in .real/, and real agents' clients and connectors' tools, which
# they install. They need Go, npm, Java, Maven, micromamba, Chromium, iproute2, nftables, runit, zsh, fish, dash,
# BusyBox and ShellCheck, on a Linux that allows user namespaces and has /dev/net/tun.
test-real: install tailscale
	$(BIN)/python -m compileall -q build
	$(BIN)/python -m tests.real.clients.installer
	$(BIN)/python -m tests.real.connectors.installer
	$(BIN)/python -m tests.real.install.packages
	$(BIN)/pytest -q -rfEs $(OUTSIDE_TESTS)

tailscale: .real/tailscale/$(TAILSCALE_BUILT)

# Checking the types of the dashboard's scripts needs npm. Nothing is built from them: they are served as written.
lint: install $(TSC)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m tests.node.dashboard.script_types build/dashboard/operations.d.ts
	$(TSC) --project node/dashboard

format: install
	$(BIN)/ruff check --fix-only -q .
	$(BIN)/ruff format -q .

fuzz: install
	$(BIN)/pytest -q fuzz --hypothesis-profile long --timeout 0
	$(BIN)/python -m fuzz.simulate --histories 5000
	$(BIN)/python -m fuzz.hives.simulate --histories 200

fuzz-bugs: install
	$(BIN)/python -m fuzz.plant

fuzz-gossip: install
	$(BIN)/python -m fuzz.gossip --nodes 100
	$(BIN)/python -m fuzz.gossip --nodes 1000

KILLS ?= 1000
crashes: install
	$(BIN)/python -m compileall -q build
	KILLS=$(KILLS) $(BIN)/pytest -qs tests/faults/test_crashes.py

# RATE is the most sessions in a second, and MODEL is a value for HIVENODE_MODEL.
MINUTES ?= 60
soak: install
	$(BIN)/python -m compileall -q build
	$(BIN)/python -m tests.faults.soak --minutes $(MINUTES) $(if $(RATE),--rate $(RATE)) $(if $(MODEL),--model $(MODEL))

# LOCOMO is the path of a LoCoMo file, REPOSITORY that of a Python project's clone, and HIVE_AI a Python that has
# hive-ai. Each adds its rows.
MEMORIES ?= 100000
bench: install
	$(BIN)/python -m compileall -q build
	$(BIN)/python -m tests.bench.recall $(LOCOMO)
	$(BIN)/python -m tests.bench.sources $(LOCOMO)
	$(BIN)/python -m tests.bench.relations
	$(BIN)/python -m tests.bench.hooks --among $(MEMORIES)
	$(BIN)/python -m tests.bench.languages
	$(BIN)/python -m tests.bench.hives
	$(BIN)/python -m tests.bench.dispatch
	$(BIN)/python -m tests.bench.mcp_start
	$(BIN)/python -m tests.bench.meaning $(MEMORIES)
	$(BIN)/python -m tests.bench.graph $(MEMORIES) $(LOCOMO)
	$(BIN)/python -m tests.bench.dashboard $(MEMORIES)
	$(if $(REPOSITORY),$(BIN)/python -m tests.bench.anchors $(REPOSITORY))
	$(BIN)/python -m tests.bench.speed $(MEMORIES) $(if $(HIVE_AI),--hive-ai $(HIVE_AI))

docs: install
	$(BIN)/python -m tests.references

lock:
	uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate --all-extras \
		pyproject.toml -o requirements.lock

clean:
	rm -rf .venv build dist *.egg-info

.venv/.locked: requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' \
		|| { echo 'hivenode needs Python 3.11 or later: try `make PYTHON=python3.11`'; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -r requirements.lock
	touch $@

$(LINKED): .venv/.locked pyproject.toml
	$(BIN)/pip install -q --no-deps --no-build-isolation -e . --config-settings editable_mode=strict
	rm -f .venv/.linked-*
	touch $@

.real/tailscale/$(TAILSCALE_BUILT):
	@command -v go >/dev/null || { echo '`make test-real` builds Tailscale, which needs Go 1.26.6 or later'; exit 1; }
	rm -rf $(@D)
	GOBIN="$(CURDIR)/$(@D)" CGO_ENABLED=0 go install -tags '$(TAILSCALE_OMITS:%=ts_omit_%)' \
		$(patsubst %,tailscale.com/cmd/%@$(TAILSCALE_VERSION),tailscale tailscaled testcontrol)
	touch $@

$(TSC):
	@command -v npm >/dev/null || { echo '`make lint` checks the scripts with TypeScript, which needs npm'; exit 1; }
	npm install --prefix $(TYPESCRIPT) --silent --no-audit --no-fund --ignore-scripts typescript@$(TYPESCRIPT_VERSION)
