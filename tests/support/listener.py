"""One of spamd's servers in a thread of the test, with a `FakeDesk` behind it."""

import asyncio
import importlib
import threading
from contextlib import ExitStack

import uvloop

from spamd.servers.contract import Context
from spamd.servers.gate import Gate
from spamd.settings.loader import settings_from
from tests.support.desk import FakeDesk
from tests.support.programs import wait_until


class Listener(ExitStack):
    """`listener` holds the listener's keys of the config, and `keys` the top-level ones."""

    def __init__(self, protocol, listener=(), path=None, new_loop=uvloop.new_event_loop, **keys):
        super().__init__()
        settings = settings_from({protocol: {"listen": "unix:/unused", **dict(listener)}, **keys})
        self.desk = FakeDesk()
        self.gate = Gate(settings)
        context = Context(settings, self.desk, self.gate, settings.hostname or "mx.example.org")
        module = importlib.import_module(f"spamd.servers.{protocol}")
        factory = module.protocol_factory(context, getattr(settings, protocol))
        self._loop = loop = new_loop()
        self._stray_errors = []
        loop.set_exception_handler(lambda _, details: self._stray_errors.append(details))
        if path:
            self._server = loop.run_until_complete(loop.create_unix_server(factory, str(path)))
            self.address = f"unix:{path}"
        else:
            self._server = loop.run_until_complete(loop.create_server(factory, "127.0.0.1", 0))
            self.port = self._server.sockets[0].getsockname()[1]
            self.address = f"127.0.0.1:{self.port}"
        self._thread = threading.Thread(target=loop.run_forever, daemon=True)
        self._thread.start()
        self.callback(self._stop)

    def finish_all(self):
        async def finish():
            self.gate.finish_all()

        asyncio.run_coroutine_threadsafe(finish(), self._loop).result()

    def wait_until_idle(self):
        wait_until(lambda: not len(self.gate), what="all sessions to end")

    def _stop(self):
        self.desk.may_score.set()
        self.wait_until_idle()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._server.close()
        self._loop.run_until_complete(asyncio.sleep(0))
        self._loop.close()
        assert not self._stray_errors
