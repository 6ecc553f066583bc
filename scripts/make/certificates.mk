# What the tests and benchmarks of TLS use.

test-client test-e2e test-python test-js build-bench: build/certificates/good.pem

build/certificates/good.pem: tests/support/make_certificates.sh
	@$< $(@D)
