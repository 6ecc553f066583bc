"""A Wire over TLS. This module is imported on first use, since `ssl` takes long to load."""

import socket
import ssl
import time
from contextlib import suppress

from .errors import ConnectionFailedError
from .wire import CLOSED, Buffer, Wire

_MUST_WAIT = (ssl.SSLWantReadError, ssl.SSLWantWriteError)
_RECORD_BYTES = 1 << 14


def shake_hands(connected: socket.socket, host: str, ca_file: str | None) -> ssl.SSLSocket:
    """The certificate must be for `host`, from an authority in `ca_file` or else the system's."""
    try:
        context = ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise ConnectionFailedError(f"cannot use the CA file {ca_file}: {error.strerror}") from None
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    # Python 3.13 turns this on, and would refuse private authorities that the other clients accept.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    try:
        return context.wrap_socket(connected, server_hostname=host)
    except ssl.SSLCertVerificationError as error:
        raise ConnectionFailedError(
            f"cannot trust the certificate: {error.verify_message} "
            "(ECSD_CA_FILE names a private certificate authority)"
        ) from None
    except (ssl.SSLError, ConnectionError) as error:
        raise ConnectionFailedError(
            f"the TLS handshake failed: {error.strerror}; "
            "if the daemon has no --tls-cert, use tcp://"
        ) from None


class TlsWire(Wire):
    """Polling its socket proves nothing: a readable one may hold half a record, and the rest of a
    record that was read in part is no longer in it. So it tries first, and waits after."""

    def send(self, buffers: list[Buffer]) -> None:
        for buffer in buffers:
            unsent = memoryview(buffer)
            while unsent:
                try:
                    unsent = unsent[self._socket.send(unsent) :]
                except _MUST_WAIT:
                    if self._wait_to_send():
                        self._fill_if_ready()

    def has_input(self, seconds: float | None = 0) -> bool:
        deadline = None if seconds is None else time.monotonic() + seconds
        with suppress(OSError):  # the read that follows reports it
            while self._buffered_bytes() == 0 and not self._fill_if_ready():
                if not super().has_input(None if deadline is None else deadline - time.monotonic()):
                    return False
        return True

    def _fill_if_ready(self) -> bool:
        count = self._read_if_ready(self._scratch[:_RECORD_BYTES])
        self._feed(count)
        return count > 0

    def _read_into(self, place: memoryview) -> int:
        while (count := self._read_if_ready(place)) == 0:
            with suppress(*_MUST_WAIT):
                return super()._read_into(place)
        return count

    def _read_if_ready(self, place: memoryview) -> int:
        try:
            if count := self._socket.recv_into(place):
                return count
        except _MUST_WAIT:
            return 0
        raise ConnectionFailedError(CLOSED)
