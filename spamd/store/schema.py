"""The tables of the ledger, in SQL that SQLite and PostgreSQL both take.

An `owner` is `names.user_key` of a user, or of the site.
"""

FORMAT = 1

TABLES = {
    "facts": "name TEXT PRIMARY KEY, value TEXT NOT NULL",
    # An erased user keeps a row without an address, so that a scan cannot undo the erasure.
    "users": """
        owner BYTEA PRIMARY KEY, address TEXT, erased DOUBLE PRECISION,
        ham BIGINT NOT NULL, spam BIGINT NOT NULL, bytes BIGINT NOT NULL,
        counted_ham BIGINT NOT NULL, counted_spam BIGINT NOT NULL""",
    "lessons": """
        id BIGINT PRIMARY KEY, owner BYTEA NOT NULL, digest BYTEA NOT NULL,
        label TEXT NOT NULL, source TEXT NOT NULL, time DOUBLE PRECISION NOT NULL,
        surprise DOUBLE PRECISION NOT NULL, influence DOUBLE PRECISION NOT NULL,
        origin BIGINT NOT NULL, excerpt BYTEA NOT NULL""",
    "forgotten": """
        owner BYTEA NOT NULL, digest BYTEA NOT NULL, time DOUBLE PRECISION NOT NULL,
        PRIMARY KEY (owner, digest)""",
    # What training made of the lessons. With these rows the tables can be summed up again exactly.
    "supports": """
        id BIGINT NOT NULL, model BIGINT NOT NULL, turn BIGINT NOT NULL,
        goal DOUBLE PRECISION NOT NULL, coefficient BIGINT NOT NULL, side_effects BYTEA NOT NULL,
        PRIMARY KEY (id, model)""",
    "samples": "id BIGINT PRIMARY KEY, turn BIGINT NOT NULL, scores BYTEA NOT NULL",
    # Published tables, for every node to copy into its own files.
    "published": "owner BYTEA PRIMARY KEY, generation BIGINT NOT NULL, content BYTEA NOT NULL",
    "deliveries": """
        owner BYTEA NOT NULL, digest BYTEA NOT NULL, verdict TEXT NOT NULL,
        log_odds DOUBLE PRECISION NOT NULL, time DOUBLE PRECISION NOT NULL,
        PRIMARY KEY (owner, digest)""",
    "folders": "id BYTEA PRIMARY KEY, owner BYTEA NOT NULL, state BYTEA NOT NULL",
}

INDEXES = (
    "UNIQUE INDEX lessons_by_digest ON lessons (owner, digest)",
    "INDEX lessons_by_owner ON lessons (owner, label, time, surprise, origin)",
    "INDEX lessons_by_label ON lessons (label, time)",
    "INDEX supports_by_turn ON supports (model, turn)",
    "INDEX samples_by_turn ON samples (turn)",
    "INDEX published_by_generation ON published (generation)",
    "INDEX deliveries_by_time ON deliveries (time)",
    "INDEX folders_by_owner ON folders (owner)",
)
