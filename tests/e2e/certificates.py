"""The files that tests/support/make_certificates.sh makes, and a stock TLS client for them."""

import ssl

from harness import ROOT, RawClient

FOLDER = ROOT / "build/certificates"
CA = FOLDER / "ca.pem"

# What OpenSSL finds wrong with each.
UNTRUSTED = {"expired": "expired", "foreign": "issuer", "elsewhere": "mismatch"}


def serving(name="good"):
    """A daemon's options."""
    return "--tls-cert", FOLDER / f"{name}.pem", "--tls-key", FOLDER / "key.pem"


def trusting():
    return ssl.create_default_context(cafile=CA)


class TlsClient(RawClient):
    """The end of its connection must be announced: a bare close raises."""

    def __init__(self, daemon, *, hello=True):
        super().__init__(daemon.address)
        self.socket = trusting().wrap_socket(
            self.socket, server_hostname="localhost", suppress_ragged_eofs=False
        )
        daemon.clients.append(self)
        if hello:
            self.call("hello", token=daemon.token)

    def wait_for_reply(self):
        self.unpacker.feed(self.socket.recv(1))
