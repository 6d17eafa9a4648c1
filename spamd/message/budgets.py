"""How much of a message is read, and how much of that is kept. Sizes are in bytes."""

# What the zones keep.
HEADER_ZONE = 3072
FIELD = 400  # of one field's value, and of the subject in the text zone
TEXT_ZONE = 3072
MARKUP_ZONE = 3072
LINK = 160  # of one link, or one attachment's name
PARTS_KEPT = 12  # that share a zone: a third each from the first, the last and the longest

# What is read to fill them.
FIELDS_READ = 100  # from each end of the header, beside the key fields
FIELDS_SCANNED = 20_000  # beyond them, only key fields are looked for
FIELD_READ = 128 * 1024  # of one field, its white space collapsed
VALUE_DECODED = 4096  # of one field, before its encoded words are decoded
PART_READ = 512 * 1024  # from each end of a text part, once its transfer encoding is undone
TEXT_READ = 4 * 1024 * 1024  # of all text parts together
PARAMETERS_READ = 512 * 1024  # of all parts together; then the start of each part's
PARTS_READ = 20_000  # after so many, reading goes on at the last lines
LAST_LINES = 10_000
PARTS_NAMED = 24  # distinct types and names, from each end
MESSAGES_DECODED = 4  # forwarded messages that have a transfer encoding of their own
LINKS_READ = 40  # distinct ones, from each end of a part
