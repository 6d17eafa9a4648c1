"""A message as the models see it. Each zone is cut at most once, and only if a model asks."""

from spamd.features.origin import Origin, origin_of
from spamd.features.tokens import characters_of, words_of
from spamd.message.zones import Zones
from spamd.models.contexts import Sequences

VERSION = 1
"""Raise this with any change to tokens, keys or tables. Each site then rebuilds from its ledger."""

HEADER, TEXT, MARKUP = range(3)
ZONE_NUMBERS = {
    "header": (HEADER,),
    "text": (TEXT,),
    "markup": (MARKUP,),
    "body": (TEXT, MARKUP),
    "all": (HEADER, TEXT, MARKUP),
}


class Views:
    __slots__ = ("_characters", "_origin", "_words", "zones")

    def __init__(self, zones: Zones) -> None:
        self.zones = zones
        self._characters: dict[int, Sequences] = {}
        self._words: dict[int, tuple[Sequences, bytes]] = {}
        self._origin: Origin | None = None

    @property
    def origin(self) -> Origin | None:
        self._origin = self._origin or origin_of(self.zones.header)
        return self._origin

    def sequences(self, unit: str, zone: str) -> list[Sequences]:
        if unit == "char":
            return [self.characters(number) for number in ZONE_NUMBERS[zone]]
        return [self.words(number)[0] for number in ZONE_NUMBERS[zone]]

    def characters(self, zone: int) -> Sequences:
        if zone not in self._characters:
            self._characters[zone] = characters_of(self.zones[zone], zone)
        return self._characters[zone]

    def words(self, zone: int) -> tuple[Sequences, bytes]:
        """The words, and an array of the start and end of each."""
        if zone not in self._words:
            self._words[zone] = words_of(self.zones[zone], zone, zone == HEADER)
        return self._words[zone]
