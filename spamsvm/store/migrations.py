"""The schema of samples.sqlite, as numbered steps. docs/formats.md explains the tables.

A new file takes every step, and an old one those that it lacks. Never edit a released step.
"""

APPLICATION_ID = 0x5353564D  # "SSVM"

# The authors are read from the samples again, and the automatic rules are then worked out anew.
_TO_ADDRESS_BOOK = """
    DROP TABLE authors;
    CREATE TABLE authors (
        number INTEGER PRIMARY KEY,
        address TEXT NOT NULL,
        manner TEXT NOT NULL,
        kind TEXT NOT NULL,
        route TEXT NOT NULL,
        site TEXT NOT NULL,
        name TEXT NOT NULL,
        name_key TEXT NOT NULL,
        reply_to TEXT NOT NULL,
        links TEXT NOT NULL,
        sketch BLOB NOT NULL,
        rule_words BLOB,
        is_excused INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX authors_by_address ON authors (address, manner);
    CREATE INDEX linking_authors ON authors (number) WHERE links > '';
    CREATE TABLE sender_counts (
        address, user, manner, route, site, name, name_key, reply_to,
        kept, firmly_kept, spam, junked, last_junked, corrections
    );
    CREATE INDEX counts_by_address ON sender_counts (address);
    CREATE TABLE link_counts (address, user, site, links, messages);
    CREATE INDEX links_by_address ON link_counts (address);
    CREATE TABLE stale_senders (address PRIMARY KEY) WITHOUT ROWID;
    CREATE TRIGGER author_added AFTER INSERT ON authors BEGIN
        INSERT OR IGNORE INTO stale_senders VALUES (new.address);
    END;
    CREATE TRIGGER author_changed AFTER UPDATE ON authors BEGIN
        INSERT OR IGNORE INTO stale_senders VALUES (old.address), (new.address);
    END;
    CREATE TRIGGER author_removed AFTER DELETE ON authors BEGIN
        INSERT OR IGNORE INTO stale_senders VALUES (old.address);
    END;
    CREATE TRIGGER sample_restored AFTER INSERT ON samples BEGIN
        INSERT OR IGNORE INTO stale_senders SELECT address FROM authors WHERE number = new.number;
    END;
    CREATE TRIGGER sample_changed AFTER UPDATE OF label, origin, strength, doubted, learned
    ON samples BEGIN
        INSERT OR IGNORE INTO stale_senders SELECT address FROM authors WHERE number = new.number;
    END;
    ALTER TABLE sent ADD name INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE sent ADD site TEXT NOT NULL DEFAULT '';
    ALTER TABLE sent ADD noted INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX sent_by_message ON sent (message);
"""

# An old sample becomes an observation that gives it the same label. A correction that `train` had
# seen in a folder keeps that as an earlier one, so that a move from there is still noticed.
_OBSERVATION = (
    "json_array(iif({label} = 'spam', 'junk', 'inbox'), {placed_by}, {is_read}, {mark}, {verdict}, "
    "NULL, 0, 0, 0, 0, 0, {delivery}, {time})"
)
_AS_SEEN = _OBSERVATION.format(
    label="label",
    placed_by="""CASE
        WHEN origin = 'correction' THEN iif(strength, 'taught', 'report')
        WHEN strength = 2 THEN 'named'
        WHEN label = 'ham' THEN 'unknown'
        ELSE iif(strength = 3, 'user', 'filter') END""",
    is_read="label = 'ham'",
    mark="iif(label = 'ham' AND strength = 3, 'answered', NULL)",
    verdict="iif(strength = 1, label, NULL)",
    delivery="iif(origin = 'correction', 0, NULL)",
    time="learned",
)
_AS_LAST_FOUND = _OBSERVATION.format(
    label="folder_label",
    placed_by="'named'",
    is_read=0,
    mark="NULL",
    verdict="NULL",
    delivery="NULL",
    time="learned - 1",
)
_TO_OBSERVATIONS = f"""
    ALTER TABLE {{table}} RENAME evidence TO strength;
    ALTER TABLE {{table}} ADD evidence TEXT NOT NULL DEFAULT '';
    ALTER TABLE {{table}} ADD observations TEXT NOT NULL DEFAULT '';
    UPDATE {{table}} SET
        observations = iif(
            origin = 'correction' AND folder_label NOTNULL,
            json_array({_AS_LAST_FOUND}, {_AS_SEEN}),
            json_array({_AS_SEEN})
        ),
        evidence = CASE
            WHEN origin = 'correction' THEN 'taught'
            WHEN strength = 2 THEN 'folder'
            WHEN label = 'ham' THEN iif(strength = 3, 'answered', 'read')
            ELSE iif(strength = 3, 'moved', 'junked') END,
        strength = iif(origin = 'correction' AND strength, 3, strength);
    ALTER TABLE {{table}} DROP folder_label;
"""

STEPS = [
    f"""
    PRAGMA application_id = {APPLICATION_ID};
    CREATE TABLE samples (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        label TEXT NOT NULL CHECK (label IN ('ham', 'spam')),
        weight REAL NOT NULL,
        origin TEXT NOT NULL CHECK (origin IN ('folder', 'correction')),
        folder_label TEXT CHECK (folder_label IN ('ham', 'spam')),
        source BLOB NOT NULL,
        arrived INTEGER NOT NULL,
        learned INTEGER NOT NULL
    );
    CREATE TABLE messages (number INTEGER PRIMARY KEY, zlib BLOB NOT NULL);
    CREATE TABLE forgotten (id TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE settings (name TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE state (generation TEXT NOT NULL);
    INSERT INTO state VALUES ('')
    """,
    """
    ALTER TABLE samples RENAME TO old_samples;
    CREATE TABLE samples (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL,
        label TEXT NOT NULL CHECK (label IN ('ham', 'spam')),
        weight REAL NOT NULL DEFAULT 1,
        origin TEXT NOT NULL CHECK (origin IN ('folder', 'correction')),
        folder_label TEXT CHECK (folder_label IN ('ham', 'spam')),
        source BLOB NOT NULL,
        arrived INTEGER NOT NULL,
        learned INTEGER NOT NULL,
        evidence INTEGER NOT NULL DEFAULT 2,
        doubted INTEGER NOT NULL DEFAULT 0,
        user TEXT NOT NULL DEFAULT '',
        UNIQUE (user, id)
    );
    UPDATE sqlite_sequence SET name = 'samples' WHERE name = 'old_samples';
    INSERT INTO samples SELECT *, 2, 0, '' FROM old_samples;
    DROP TABLE old_samples;
    CREATE TABLE filed (number INTEGER PRIMARY KEY, folder TEXT NOT NULL, root BLOB NOT NULL);
    CREATE TABLE steps (
        step INTEGER PRIMARY KEY AUTOINCREMENT,
        user TEXT NOT NULL,
        command TEXT NOT NULL,
        time INTEGER NOT NULL,
        last_number INTEGER NOT NULL,
        settings TEXT NOT NULL
    );
    CREATE TABLE earlier (
        step, number, id, label, weight, origin, folder_label, source, arrived, learned,
        evidence, doubted, user, folder, root, zlib,
        PRIMARY KEY (step, number)
    );
    CREATE TABLE unforgotten (step INTEGER NOT NULL, id TEXT NOT NULL)
    """,
    """
    CREATE INDEX corrections ON samples (user, origin) WHERE origin = 'correction';
    CREATE TABLE authors (number INTEGER PRIMARY KEY, address TEXT NOT NULL, manner TEXT NOT NULL);
    CREATE INDEX authors_by_address ON authors (address, manner);
    CREATE TABLE rules (
        user TEXT NOT NULL,
        sender TEXT NOT NULL,
        manner TEXT NOT NULL,
        rule TEXT NOT NULL CHECK (rule IN ('allow', 'block')),
        since INTEGER NOT NULL,
        PRIMARY KEY (user, sender, manner)
    ) WITHOUT ROWID;
    CREATE TABLE earlier_rules (
        step, user, sender, manner, rule, since, PRIMARY KEY (step, sender, manner)
    ) WITHOUT ROWID;
    CREATE TABLE sent (
        message INTEGER NOT NULL,
        address INTEGER NOT NULL,
        is_own INTEGER NOT NULL,
        PRIMARY KEY (address, message)
    ) WITHOUT ROWID;
    CREATE TABLE reports (number INTEGER PRIMARY KEY, campaign INTEGER, sketch BLOB NOT NULL);
    CREATE INDEX reports_by_campaign ON reports (campaign);
    CREATE TABLE campaigns (
        number INTEGER PRIMARY KEY,
        sketch BLOB NOT NULL,
        is_taken_back INTEGER NOT NULL DEFAULT 0,
        is_established INTEGER
    );
    CREATE TABLE campaign_bands (
        band BLOB, number INTEGER, PRIMARY KEY (band, number)
    ) WITHOUT ROWID;
    CREATE TABLE taken_back (id TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID
    """,
    _TO_OBSERVATIONS.format(table="samples")
    + _TO_OBSERVATIONS.format(table="earlier")
    + "CREATE INDEX samples_by_label ON samples (user, label);"
    + _TO_ADDRESS_BOOK,
]
