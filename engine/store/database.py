"""Opening the workspace's database, and bringing an older one up to date."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import URL, Connection, Engine, create_engine, event

from engine.errors import Refusal
from engine.store.disk import refusing_full_disk

if TYPE_CHECKING:
    from alembic.config import Config

# Every format, oldest first. Listed here because importing Alembic would slow every start.
FORMATS = ("1",)
BUSY_TIMEOUT_S = 60


def stored_format(path: Path, known_as: Path | None = None) -> str | None:
    """The format of the database at `path`, if it has one. Refuses one that we cannot read."""
    if not path.exists():
        return None
    try:
        with refusing_full_disk(path.parent), _opened(path) as database:
            if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                return None
            (found,) = database.execute("SELECT version_num FROM alembic_version").fetchone()
    except sqlite3.DatabaseError as error:
        raise Refusal(
            f"{known_as or path} cannot be read as a workspace ({error}); "
            "check the folder and its disk, or restore a backup."
        ) from error
    if found not in FORMATS:
        raise Refusal(
            f"{known_as or path} was written by a newer Surgeme; upgrade Surgeme to open it."
        )
    return found


def connect(path: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": BUSY_TIMEOUT_S, "isolation_level": None},
        max_overflow=-1,
    )

    @event.listens_for(engine, "connect")
    def configure(database: sqlite3.Connection, _: Any) -> None:
        for pragma in (
            "journal_mode=WAL",
            "synchronous=FULL",
            "foreign_keys=ON",
            "secure_delete=ON",
        ):
            database.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A writer takes the lock before it reads, so what it read still holds when it writes.
        writing = connection.get_execution_options().get("writing")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")

    return engine


def copy_database(path: Path, target: Path) -> None:
    """Take a consistent copy, while others go on writing."""
    target.touch(mode=0o600)
    with _opened(path) as source, _opened(target) as copy:
        source.backup(copy)


def rewrite(path: Path) -> None:
    """Write every page afresh, so that no deleted row lingers in the gaps between the others."""
    with _opened(path) as database:
        database.execute("PRAGMA secure_delete=ON")
        database.execute("VACUUM")


def empty_journal(path: Path) -> bool:
    """Drop the earlier versions of changed pages. False if a reader still needs them."""
    with _opened(path) as database:
        busy, *_ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not busy


def is_sound(path: Path) -> bool:
    """Whether this is a workspace's database, and SQLite finds nothing wrong in it."""
    try:
        with _opened(path) as database:
            has_format = database.execute("SELECT 1 FROM alembic_version").fetchone()
            return bool(has_format) and database.execute("PRAGMA quick_check").fetchone() == ("ok",)
    except sqlite3.DatabaseError:
        return False


def is_in_use(path: Path) -> bool:
    """Whether any program has the database open."""
    try:
        with closing(sqlite3.connect(path, timeout=0)) as database:
            database.execute("PRAGMA locking_mode=EXCLUSIVE")
            database.execute("BEGIN EXCLUSIVE")
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorname.startswith("SQLITE_BUSY")
    return False


def _opened(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(path, timeout=BUSY_TIMEOUT_S, isolation_level=None))


def migration_config() -> "Config":
    from alembic.config import Config

    config = Config()
    location = str(Path(__file__).parent / "migrations")
    config.set_main_option("script_location", location.replace("%", "%%"))
    return config


def migrate(engine: Engine) -> None:
    """Upgrade in one transaction, so that an interrupted migration leaves the old format whole."""
    from alembic import command

    config = migration_config()
    try:
        with engine.execution_options(writing=True).connect() as connection:
            # SQLite alters a table by dropping it, which would cascade to the rows that name it.
            connection.connection.driver_connection.execute("PRAGMA foreign_keys=OFF")  # type: ignore[union-attr]
            with connection.begin():
                config.attributes["connection"] = connection
                command.upgrade(config, "head")
    finally:
        engine.dispose()  # no connection without foreign keys may be used again
