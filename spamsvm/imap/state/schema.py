"""The formats of an account's state. A step that was released never changes."""

STEPS = [
    """
    CREATE TABLE facts (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
    CREATE TABLE folders (
        folder TEXT PRIMARY KEY, role TEXT NOT NULL, validity INTEGER NOT NULL, status TEXT NOT NULL
    ) WITHOUT ROWID;
    CREATE TABLE places (
        folder TEXT NOT NULL, uid INTEGER NOT NULL, arrived INTEGER NOT NULL, size INTEGER NOT NULL,
        task TEXT, key TEXT, target TEXT, since TEXT, PRIMARY KEY (folder, uid)
    ) WITHOUT ROWID;
    CREATE INDEX places_by_task ON places (task, folder) WHERE task IS NOT NULL;
    CREATE INDEX places_by_key ON places (key, arrived, size);
    CREATE TABLE messages (
        key TEXT PRIMARY KEY, id TEXT NOT NULL, arrived INTEGER NOT NULL, folder TEXT NOT NULL,
        role TEXT NOT NULL, departed REAL, verdict TEXT, score REAL, filed_to TEXT,
        placed_by_user INTEGER NOT NULL
    ) WITHOUT ROWID;
    CREATE TABLE departures (arrived INTEGER, size INTEGER, folder TEXT, role TEXT, departed REAL);
    CREATE INDEX departures_by_stamp ON departures (arrived, size);
    CREATE TABLE rescued (id TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE sent (digest TEXT PRIMARY KEY) WITHOUT ROWID
    """,
    """
    ALTER TABLE folders ADD highest INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE folders ADD vetted INTEGER NOT NULL DEFAULT 0;
    UPDATE folders SET (highest, vetted) = (
        SELECT coalesce(max(uid), 0), count(*) FROM places WHERE places.folder = folders.folder
    );
    UPDATE places SET task = 'backlog' WHERE task = 'recognise';
    ALTER TABLE messages RENAME TO old_messages;
    CREATE TABLE messages (
        key TEXT PRIMARY KEY, id TEXT NOT NULL, arrived INTEGER NOT NULL, folder TEXT NOT NULL,
        role TEXT NOT NULL, departed REAL, verdict TEXT, score REAL, filed_to TEXT,
        placed_by TEXT NOT NULL, first_seen REAL NOT NULL, taught INTEGER NOT NULL,
        is_corrected INTEGER NOT NULL, is_declined INTEGER NOT NULL, author TEXT NOT NULL,
        size INTEGER NOT NULL, opening TEXT
    ) WITHOUT ROWID;
    INSERT INTO messages SELECT key, id, arrived, folder, role, departed, verdict, score, filed_to,
        iif(placed_by_user, 'USER', iif(filed_to NOTNULL, 'FILTER', 'UNKNOWN')), 0,
        NOT (role = 'junk' AND filed_to NOTNULL) AND EXISTS (
            SELECT 1 FROM places
            WHERE places.key = old_messages.key AND coalesce(task, 'vouch') = 'vouch'
        ),
        placed_by_user AND (role = 'junk' OR id IN rescued), 0, '', 0, NULL
        FROM old_messages;
    DROP TABLE old_messages;
    CREATE INDEX messages_by_id ON messages (id);
    CREATE INDEX messages_by_opening ON messages (size, opening) WHERE opening NOTNULL;
    CREATE TABLE holds (
        id TEXT PRIMARY KEY, folder TEXT NOT NULL, is_sweep INTEGER NOT NULL,
        question TEXT NOT NULL, messages INTEGER NOT NULL, answer INTEGER
    ) WITHOUT ROWID
    """,
    """
    ALTER TABLE places ADD recorded TEXT;
    ALTER TABLE places ADD reason TEXT;
    UPDATE places SET reason = 'old' WHERE task = 'judge old';
    UPDATE places SET task = CASE task
        WHEN 'note sent' THEN 'backlog' WHEN 'trace' THEN 'new' WHEN 'hold' THEN 'copy'
        WHEN 'correct' THEN 'correction' WHEN 'swept' THEN 'held' WHEN 'confirmed' THEN 'held'
        WHEN 'screen' THEN 'judge' WHEN 'judge old' THEN 'judge'
        WHEN 'weigh' THEN 'record' WHEN 'vouch' THEN 'record' ELSE task END
        WHERE task NOTNULL;
    UPDATE messages SET placed_by = lower(placed_by);
    ALTER TABLE messages DROP taught;
    ALTER TABLE messages RENAME is_corrected TO was_moved;
    ALTER TABLE messages ADD delivery INTEGER;
    ALTER TABLE messages ADD rejudged_from TEXT;
    ALTER TABLE messages ADD before_lesson TEXT;
    CREATE INDEX messages_departed ON messages (departed) WHERE departed NOTNULL;
    ALTER TABLE holds RENAME is_sweep TO is_bulk_move
    """,
]
