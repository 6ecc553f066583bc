# The TypeScript client, its tests and its linters. Packages are installed in build/node_modules,
# and scripts that import them run from copies under build/js, where Node finds them.

NODE_MODULES := build/node_modules
NODE_BIN := $(NODE_MODULES)/.bin
JS_PACKAGE := build/js/ecsd
JS_FILES := $(sort $(shell find $(wildcard client tests scripts docs) \
	-name '*.ts' -o -name '*.tsx' -o -name '*.js' -o -name '*.css' -o -name '*.html'))
JS_COPIES := $(addprefix build/js/,$(filter tests/% docs/%,$(JS_FILES)))
PRETTIER := $(NODE_BIN)/prettier --print-width 100 --log-level warn

.PHONY: js test-js lint-js format-js
run-tests: test-js
run-lint: lint-js
build-bench: build/js/ecsd.js $(JS_COPIES)
format: format-js

# Installing is slow, so it waits for a change in the lock file's contents, not only in its date.
build/package-lock.json: scripts/js/package.json scripts/js/package-lock.json
	@mkdir -p build
	@cmp -s scripts/js/package-lock.json $@ || cp $^ build

$(NODE_MODULES)/ready: build/package-lock.json
	@scripts/setup.sh node
	cd build && npm ci --no-audit --no-fund --ignore-scripts --prefer-offline --loglevel error
	@ln -s ../js/ecsd $(@D)/ecsd
	@touch $@

$(JS_PACKAGE)/package.json: $(shell find client/js -type f) $(NODE_MODULES)/ready
	@rm -rf $(@D)
	$(NODE_BIN)/tsc -p client/js
	@cp LICENSE client/js/package.json $(@D)

# The client and its one dependency in a single module, for a page with no bundler.
build/js/ecsd.js: $(JS_PACKAGE)/package.json
	@$(NODE_BIN)/esbuild $(JS_PACKAGE)/dist/browser.js --bundle --format=esm --minify \
		--log-level=warning --outfile=$@

js: build/js/ecsd.js
	mkdir -p build/dist && cd build/dist && npm pack --loglevel error ../js/ecsd

$(JS_COPIES): build/js/%: %
	@install -D -m 644 $< $@

test-js: build/ecsctl build/js/ecsd.js $(JS_COPIES) build/checked/ecsd
	$(TEST_ENV) node --test --test-reporter=spec $(ARGS) $(filter %.test.js,$(JS_COPIES))

build/eslint.config.js: scripts/js/eslint.config.js
	@install -D -m 644 $< $@

lint-js: $(JS_PACKAGE)/package.json build/eslint.config.js
	@$(PRETTIER) --check $(JS_FILES)
	@$(NODE_BIN)/eslint --max-warnings 0 -c build/eslint.config.js $(filter %.ts %.tsx %.js,$(JS_FILES))

format-js: $(NODE_MODULES)/ready
	@$(PRETTIER) --write $(JS_FILES)
