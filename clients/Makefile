# Run through the root Makefile, which puts .venv/bin first on PATH. Pass pytest options as ARGS.
# docs/clients.md lists the toolchains. A missing one is a failure.
GDTOOLKIT := godot/.venv

.PHONY: generate generate-go generate-typescript generate-reference test npm-install

generate: generate-go generate-typescript generate-reference

generate-go:
	rm -f go/*/v1/*.pb.go
	cd go && buf generate

generate-typescript: npm-install
	cd typescript && npm run generate

generate-reference:
	cd .. && buf build -o - | python tools/api_reference.py docs/reference.md

test: npm-install $(GDTOOLKIT)/ready
	cd .. && pytest tests/clients $(ARGS)

npm-install:
	cd typescript && npm install --no-package-lock

# gdtoolkit needs lark, which installs over the lark-parser that the d20 oracle needs.
$(GDTOOLKIT)/ready: Makefile
	python -m venv $(GDTOOLKIT)
	$(GDTOOLKIT)/bin/pip install --quiet gdtoolkit==4.5.0
	@touch $@
