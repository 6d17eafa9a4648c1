# cython: language_level=3, binding=False
"""Which fields say something about a message, and which only about its way or its mailbox."""

KEY_FIELDS = {
    b"received": 3,
    **dict.fromkeys(
        b"from sender reply-to to cc subject date message-id in-reply-to content-type "
        b"content-transfer-encoding list-id list-unsubscribe x-mailer user-agent".split(),
        1,
    ),
}
"""How many of each are kept before any other field is."""

SIGNATURES = frozenset({b"dkim-signature", b"domainkey-signature"})

_VERDICTS = (
    b"x-bogosity x-crm114 x-forefront- x-ms-exchange- "
    b"x-ms-office365- x-amavis x-barracuda x-proofpoint x-ironport x-mimecast- x-scanned-by "
    b"x-clamav x-kaspersky x-klms- x-sophos x-pmx- x-razor x-pyzor x-dcc- x-greylist x-policyd "
    b"x-cmae- x-tm-as- x-sa-exim- x-assp- x-getmail- x-text-classification x-hammie-"
)
_MAILBOX = b"x-imap x-mozilla- x-evolution x-kmail- x-uid x-gm- x-gmail- x-sieve x-dovecot"
_OPAQUE = b"arc- x-google-dkim- x-google-smtp-source x-forwarded-encrypted x-ymail-osg x-sg-"
IGNORED_PREFIXES = tuple(b" ".join([_VERDICTS, _MAILBOX, _OPAQUE]).split())
IGNORED_WORDS = (b"spam", b"virus", b"mailscanner")  # anywhere in the name
IGNORED_NAMES = frozenset(
    b"status x-status x-keywords x-label content-length lines "  # a mailbox's
    b"return-path delivered-to x-delivered-to x-original-to delivery-date "  # final delivery's
    b"envelope-to x-envelope-to x-envelope-from x-mailbox-line "
    b"autocrypt face x-face".split()  # opaque
)


NAMES_REMEMBERED = 4096
_answers: dict[bytes, bool] = {}  # `lru_cache` costs as much as reading the field


def is_ignored(name: bytes) -> bool:
    answer = _answers.get(name)
    if answer is None:
        answer = name in IGNORED_NAMES or name.startswith(IGNORED_PREFIXES)
        for word in IGNORED_WORDS:
            answer = answer or name.find(word) >= 0
        if len(_answers) == NAMES_REMEMBERED:
            _answers.clear()
        _answers[name] = answer
    return answer
