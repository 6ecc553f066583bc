# The debugger is bundled into build/debugger, and server/net/http/assets.c embeds that folder.
# Without npm, or with DEBUGGER=no, the folder holds a page that says so, and nothing is downloaded.

DEBUGGER ?= $(if $(shell command -v npm)$(wildcard build/node_modules/ready),yes,no)
ASSETS := build/debugger
FONTS := build/node_modules/@fontsource-variable
BUNDLED := preact @preact/signals @msgpack/msgpack \
	@fontsource-variable/inter @fontsource-variable/jetbrains-mono
ASSET_OBJECTS := $(patsubst %,build/%/server/net/http/assets.o,release checked fuzz threads)

$(ASSET_OBJECTS): $(ASSETS)/bundled-$(DEBUGGER)
# Link-time optimisation would part the assembler's symbols from the code that reads them.
$(ASSET_OBJECTS): LTO =

$(ASSETS)/bundled-yes: $(shell find client/debugger client/js/src) build/node_modules/ready
	@echo "bundle $(@D)"
	@rm -rf $(@D)
	@NODE_PATH=build/node_modules $(NODE_BIN)/esbuild --bundle --minify --format=esm \
		--log-level=warning --external:*.woff2 --outdir=$(@D) \
		debugger=client/debugger/src/main.tsx debugger=client/debugger/src/styles/main.css
	@cp client/debugger/index.html client/debugger/icon.svg $(@D)
	@cp $(FONTS)/inter/files/inter-latin-wght-normal.woff2 $(@D)/sans.woff2
	@cp $(FONTS)/jetbrains-mono/files/jetbrains-mono-latin-wght-normal.woff2 $(@D)/mono.woff2
	@cd $(NODE_MODULES) && tail -n +1 $(BUNDLED:=/LICENSE) >$(CURDIR)/$(@D)/licenses.txt
	@touch $@

$(ASSETS)/bundled-no: client/debugger/unbuilt.html
	@echo "The daemon will have no debugger. 'make run' installs what that needs."
	@rm -rf $(@D)
	@install -D -m 644 $< $(@D)/index.html
	@cd $(@D) && touch debugger.js debugger.css icon.svg sans.woff2 mono.woff2 licenses.txt $(@F)

.PHONY: lint-debugger
run-lint: lint-debugger

lint-debugger: build/node_modules/ready
	$(NODE_BIN)/tsc -p client/debugger

# Its benchmark drives Chromium with a script.
build-bench: build/node_modules/ready build/js/tests/js/browser.js \
	build/js/tests/bench/support/open_debugger.js
