"""A part that can be ordered, and its price."""

import json
import re
from typing import NamedTuple

from kiwright.base.jsonio import Json, present
from kiwright.base.text import shorten
from kiwright.design.bom import is_lcsc_number

_NOT_OF_A_NUMBER = re.compile(r"[^\w.]|_")


class Offer(NamedTuple):
    # The supplier's, or the user's own.
    number: str = ""
    mpn: str = ""
    manufacturer: str = ""
    # "Capacitors > Tantalum Capacitors".
    category: str = ""
    package: str = ""
    description: str = ""
    datasheet: str = ""
    # None where the source does not say.
    stock: int | None = None
    # The price of one from each quantity on: "1:0.012,200:0.009".
    prices: str = ""
    # JLCPCB's: basic, preferred, or extended, for which it charges a feeder fee.
    grade: str = ""
    # Of its price and stock.
    date: str = ""
    # A JSON object, or nothing.
    attributes: str = ""
    currency: str = ""
    catalogue: str = ""

    @property
    def id(self) -> str:
        return self.number or self.mpn

    @property
    def is_lcsc(self) -> bool:
        return is_lcsc_number(self.number)

    @property
    def tiers(self) -> list[tuple[int, float]]:
        pairs = (tier.partition(":") for tier in self.prices.split(",") if tier)
        return [(int(start), float(price)) for start, _, price in pairs]

    def price_for(self, quantity: int) -> tuple[int, float] | None:
        """How many must be bought to have this many, and the price of each."""
        if not (tiers := self.tiers):
            return None
        bought = max(quantity, tiers[0][0])
        return bought, [price for start, price in tiers if start <= bought][-1]

    def in_brief(self) -> Json:
        return present(
            number=self.number,
            mpn=self.mpn,
            about=shorten(self.description or self.category, 70),
            package=self.package,
            stock=self.stock,
            price=(price := self.price_for(1)) and price[1],
            grade=self.grade,
        )

    def in_full(self) -> Json:
        facts = self._asdict() | {"attributes": json.loads(self.attributes or "{}")}
        return present(**facts | {"prices": {str(start): price for start, price in self.tiers}})


def number_key(text: str) -> str:
    """Order numbers are the same whatever their letter case, spaces and dashes."""
    return _NOT_OF_A_NUMBER.sub("", text.casefold())


def price_dates(offers: "list[Offer]") -> Json:
    """What every reply with a price or a stock says beside them."""
    dates = sorted({offer.date for offer in offers})
    currencies = sorted({offer.currency or "not stated" for offer in offers if offer.prices})
    span = dates and (dates[0] if len(dates) == 1 else f"{dates[0]} to {dates[-1]}")
    return present(prices_date=span, currency=", ".join(currencies))
