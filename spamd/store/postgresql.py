"""The ledger in PostgreSQL, shared by several machines."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import psycopg
from psycopg.conninfo import conninfo_to_dict

from spamd.errors import ConfigError, StoreError, UnavailableError
from spamd.store.database import PAGE_ROWS, Database, Row

WRITER_LOCK = int.from_bytes(b"spamd")
CHANNEL = "spamd"

# So that a server that has gone silent is given up in seconds. The URL may set its own.
_PATIENCE = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}
# The same the other way: the server must free the lock of a node that lost its power.
_SESSION = """
    SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SET tcp_user_timeout = 30000"""


class PostgreSQL(Database):
    shared = True

    def __init__(self, url: str) -> None:
        try:
            given = conninfo_to_dict(url)
        except psycopg.Error:  # its text may quote the password
            raise ConfigError("`database` is not a valid postgresql:// URL") from None
        self.name = f"the database {given.get('dbname', '')}".rstrip()
        self._url = psycopg.conninfo.make_conninfo("", **(_PATIENCE | given))
        self._connection: psycopg.Connection[Row] | None = None
        self._listener: psycopg.Connection[Row] | None = None

    def execute(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        prepare = None if parameters else False  # a prepared FETCH would keep its first columns
        with self._cursor() as cursor:
            cursor.execute(sql.replace("?", "%s"), parameters, binary=True, prepare=prepare)
            return cursor.fetchall() if cursor.description else []

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self._cursor() as cursor:
            cursor.executemany(sql.replace("?", "%s"), rows)

    def pages(self, sql: str) -> Iterator[list[Row]]:
        self.execute(f"DECLARE pages CURSOR FOR {sql}")
        while rows := self.execute(f"FETCH {PAGE_ROWS} FROM pages"):
            yield rows
        self.execute("CLOSE pages")

    def announce(self) -> None:
        self.execute(f"NOTIFY {CHANNEL}")

    def wait_for_news(self, seconds: float) -> None:
        try:
            if self._listener is None or self._listener.closed:
                self._listener = self._connect()
                self._listener.execute(f"LISTEN {CHANNEL}")
            list(self._listener.notifies(timeout=seconds, stop_after=1))
        except psycopg.Error:  # the caller polls too, and reports a database that is down
            time.sleep(seconds)

    def scrub(self) -> None:
        self.execute("VACUUM FULL users, lessons, published")

    def close(self) -> None:
        for connection in (self._connection, self._listener):
            if connection is not None:
                connection.close()

    def _begin(self, writing: bool) -> None:
        if writing:
            self.execute("BEGIN ISOLATION LEVEL READ COMMITTED")
            self.execute("SELECT pg_advisory_xact_lock(?)::text", (WRITER_LOCK,))
        else:
            self.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def _has_schema(self) -> bool:
        sql = "SELECT 1 FROM pg_tables WHERE tablename = 'facts' AND schemaname = current_schema"
        return bool(self.execute(sql))

    def _connect(self) -> psycopg.Connection[Row]:
        connection = psycopg.connect(self._url, autocommit=True)
        connection.execute(_SESSION)
        return connection

    @contextmanager
    def _cursor(self) -> Iterator[psycopg.Cursor[Row]]:
        try:
            # A new connection inside a transaction would go on without its lock and its start.
            if self._connection is None or (self._connection.closed and not self._in_transaction):
                self._connection = self._connect()
            with self._connection.cursor() as cursor:
                yield cursor
        except psycopg.Error as error:
            kind = UnavailableError if isinstance(error, psycopg.OperationalError) else StoreError
            raise kind(f"{self.name}: {str(error).partition(chr(10))[0]}") from error
