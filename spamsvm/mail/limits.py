"""How much of a message or an archive is read. docs/mail.md explains each limit."""

KB = 1 << 10
MB = 1 << 20

MESSAGE_BYTES = 64 * MB
TEXT_BYTES = 16 * MB
PARTS = 1000
ENCODED_MESSAGES = 4
NESTING = 24
HEADER_BYTES = 256 * KB
PART_HEADER_BYTES = 2 * KB
FIELD_BYTES = 8 * KB
REPAIRS = 500_000
ATTACHMENT_BYTES = KB

MAILBOX_MESSAGE_BYTES = 512 * MB
FREE_EXPANSION = 128 * MB
EXPANSION_RATIO = 200
CONTAINER_DEPTH = 4
ARCHIVE_ENTRY_COST = 4 * KB  # a header takes as long to read as this much content
REPACKED_COST = 32  # the same for each byte of a compressed file inside another
TAR_HEADER_BYTES = MB
MEMBER_NAME_LENGTH = 4 * KB
SIDECAR_BYTES = MB
HELD_BACK_BYTES = 64 * MB
FOLDER_DEPTH = 100
