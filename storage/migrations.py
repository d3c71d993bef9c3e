"""The database's shape. A released migration never changes; a change is a new one at the end."""

from unicodedata import normalize

from sqlite_utils import Database, Migrations

migrations = Migrations("greenroom")


def fold(text: str) -> str:
    """The form in which passages are stored, so part of the shape: one case, width and way to write é."""
    return normalize("NFKC", text).casefold()


@migrations()
def chats(db: Database) -> None:
    db.table("chats").create(
        {"id": str, "owner": str, "title": str, "listed": bool, "status": str, "updated": float}, pk="id"
    )
    db.table("chats").create_index(["owner", "listed", "updated"])
    db.table("events").create(
        {"chat": str, "position": int, "body": str},
        pk=("chat", "position"),
        foreign_keys=[("chat", "chats", "id")],
    )


@migrations()
def lessons(db: Database) -> None:
    # AUTOINCREMENT, because old chats refer to lessons by id and must not come to mean new ones.
    db.execute(
        """CREATE TABLE lessons (
            id INTEGER PRIMARY KEY AUTOINCREMENT, owner TEXT, revision INTEGER, standing INTEGER,
            edited INTEGER, importance REAL, helped INTEGER, failed INTEGER, created REAL,
            text TEXT, task TEXT, evidence TEXT, vectors BLOB)"""
    )
    # Covers the listing before each recall and the trimming before each new lesson.
    db.table("lessons").create_index(["owner", "standing", "importance", "revision"])


@migrations()
def benchmarks(db: Database) -> None:
    db.table("benchmarks").create(
        {"id": str, "owner": str, "kind": str, "title": str, "created": float, "digest": str, "plan": str},
        pk="id",
    )
    db.table("benchmarks").create_index(["owner", "created"])
    db.table("cells").create(
        {"benchmark": str, "task": int, "arm": int, "body": str},
        pk=("benchmark", "task", "arm"),
        foreign_keys=[("benchmark", "benchmarks", "id")],
    )


@migrations()
def teams(db: Database) -> None:
    db.table("teams").create({"owner": str, "name": str, "updated": float, "body": str}, pk=("owner", "name"))


@migrations()
def search(db: Database) -> None:
    db.table("chats").add_column("imported", float, not_null_default=0)
    db.table("chats").create_index(["listed", "updated"])
    # Each title and message, folded, so that a search need not read the prompts that fill the events.
    db.table("passages").create(
        {"chat": str, "position": int, "at": float, "folded": str},
        pk=("chat", "position"),
        foreign_keys=[("chat", "chats", "id")],
    )
    db.table("passages").create_index(["at"])
    db.conn.create_function("fold", 1, fold)
    db.execute(
        """INSERT INTO passages SELECT id, -1, NULL, fold(title) FROM chats UNION ALL
            SELECT chat, position, json_extract(body, '$.at'), fold(json_extract(body, '$.text'))
            FROM events WHERE json_extract(body, '$.type') = 'said'"""
    )


@migrations()
def row_format(db: Database) -> None:
    # Rows are never rewritten, so a run that an upgrade interrupted holds two formats.
    db.table("events").add_column("format", int, not_null_default=1)


@migrations()
def lesson_scope(db: Database) -> None:
    db.table("lessons").add_column("scope", str, not_null_default="")


@migrations()
def forks_renames_and_checks(db: Database) -> None:
    db.table("chats").add_column("parent", str, not_null_default="")
    db.table("teams").add_column("former_names", str, not_null_default="{}")
    # A message's passage now holds the checks that came with it.
    db.conn.create_function("fold", 1, fold)
    db.execute(
        """UPDATE passages SET folded = folded || coalesce((
            SELECT char(10) || fold(coalesce(group_concat(json_extract(value, '$.source'), char(10)), ''))
            FROM events,
                json_each(coalesce(json_extract(body, '$.checks'), json_extract(body, '$.detail.checks')))
            WHERE events.chat = passages.chat AND events.position = passages.position
        ), '')"""
    )


@migrations()
def last_use_and_receipts(db: Database) -> None:
    # No use was recorded until now, so all but chats count as used when their owner last ran anything.
    last_run = "coalesce((SELECT max(used) FROM chats WHERE chats.owner = {}.owner), 0)"
    for table, used in {
        "chats": "max(updated, imported)",
        "benchmarks": f"max(created, {last_run})",
        "lessons": f"max(created, {last_run})",
        "teams": f"max(updated, {last_run})",
    }.items():
        db.table(table).add_column("used", float, not_null_default=0)
        db.execute(f"UPDATE {table} SET used = {used.format(table)}")
    db.execute("CREATE TABLE receipts (key TEXT PRIMARY KEY, chat TEXT REFERENCES chats ON DELETE CASCADE)")
    db.table("receipts").create_index(["chat"])
