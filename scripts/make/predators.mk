# `make predators` builds what docs/examples/predators needs: the daemon, and its page.

PREDATORS := docs/examples/predators

.PHONY: predators
predators: build/ecsd build/predators/view.js
test-js: predators $(VENV)/ready

build/predators/view.js: $(addprefix $(PREDATORS)/,view.ts index.html tsconfig.json) \
		$(shell find client/js/src) build/node_modules/ready
	$(NODE_BIN)/tsc -p $(PREDATORS)
	@$(NODE_BIN)/esbuild $< --bundle --format=esm --log-level=warning --outfile=$@
	@cp $(PREDATORS)/index.html $(@D)
