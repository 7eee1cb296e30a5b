"""Small invented tables of unlike things, with the true entity of each row.

Each has its own kind of relative: households, chains of restaurants, albums, series of papers, product lines.
"""

import random
from itertools import accumulate

import polars as pl
from nicknames import NickNamer

SHORT_FORMS = {formal: sorted(short) for formal, short in sorted(NickNamer().nickname_lookup.items())}


class Inventor(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        onsets = "b br c ch d f g gr h j k l m n p pl r s sh st t tr v w z".split()  # noqa: SIM905
        syllables = [a + b + c for a in onsets for b in "aeiou" for c in ("", "", "n", "r", "l", "s", "ck")]
        self.words = ["".join(self.choices(syllables, k=self.choice([1, 2, 2, 3]))) for _ in range(9000)]
        self.weights = list(accumulate(1 / (rank + 6) for rank in range(len(self.words))))
        self.givens = self.sample(list(SHORT_FORMS), 500)
        self.towns = [word.title() for word in self.words[-40:]]

    def chance(self, share):
        return self.random() < share

    def skewed(self, values):
        return self.choices(values, cum_weights=self.weights[: len(values)])[0]

    def phrase(self, fewest, most=0):
        return " ".join(self.skewed(self.words) for _ in range(self.randint(fewest, most or fewest))).title()

    def digits(self, count):
        return str(self.randrange(10 ** (count - 1), 10**count))

    def typo(self, value, share):
        if not value or len(value) < 4 or not self.chance(share):
            return value
        at = self.randrange(1, len(value) - 1)
        other = self.choice("0123456789" if value[at].isdigit() else "aeinrst")
        edits = (other + value[at + 1 :], value[at + 1 :], value[at + 1] + value[at] + value[at + 2 :])
        return value[:at] + self.choice(edits)

    def maybe(self, value, share):
        return value if self.chance(share) else None

    def place(self):
        town = self.skewed(range(len(self.towns)))
        street = (
            f"{int(2 ** self.uniform(1, 12))} {self.phrase(1)} {self.choice(['Street', 'Avenue', 'Road'])}"
        )
        phone = f"({200 + town * 7}) {self.digits(3)}-{self.digits(4)}"
        return street, self.towns[town], str(20000 + town * 900 + self.randrange(6)), phone

    def street(self, street):
        short = street.replace("Street", "St.").replace("Avenue", "Ave").replace("Road", "Rd")
        return self.typo(short if self.chance(0.5) else street, 0.05)

    def copies(self, repeated, most=3):
        """The sources that record one entity."""
        return self.sample("abcde"[:most], self.randint(2, most) if self.chance(repeated) else 1)


def customers(make, repeated):
    street, town, postcode, phone = make.place()
    surname, head = make.phrase(1), None
    for place in range(make.choice([1, 1, 2, 2, 3, 4])):
        junior = place == 2 and make.chance(0.2)
        given = head if junior else make.skewed(make.givens)
        head = head or given
        born = (
            f"{make.randint(1, 28):02}/{make.randint(1, 12):02}/{make.randint(1945, 1975) + place // 2 * 28}"
        )
        email = f"{given}.{surname}{make.digits(2)}@{make.choice(['post', 'mail'])}.example".lower()
        yield [
            {
                "source": source,
                "name": make.typo(
                    f"{make.choice(SHORT_FORMS[given]) if make.chance(0.1) else given} {surname}".title(),
                    0.08,
                ),
                "born": make.maybe(born, 0.8),
                "email": make.maybe(email, 0.7),
                "phone": make.maybe(phone if make.chance(0.95) else "000-000-0000", 0.8),
                "street": make.street(street),
                "town": town,
                "postcode": make.maybe(postcode, 0.9),
            }
            for source in make.copies(repeated)
        ]


def restaurants(make, repeated):
    name, cuisine, shared = make.phrase(1, 2), make.skewed(make.words[:25]), make.place()
    kind = make.choices(["alone", "chain", "hotel"], [92, 5, 3])[0]
    for _ in range(1 if kind == "alone" else make.randint(2, 4)):
        street, town, _, phone = shared if kind == "hotel" else make.place()
        own = (make.phrase(1, 2) if kind == "hotel" else name) + make.choice(
            ["", "", " Grill", " Cafe", " Bistro"]
        )
        yield [
            {
                "source": source,
                "name": make.typo(
                    own + (make.choice([" Restaurant", f" ({town})"]) if make.chance(0.15) else ""), 0.05
                ),
                "address": make.street(street) + (f" near {make.phrase(1)}" if make.chance(0.1) else ""),
                "town": town if make.chance(0.7) else f"{town} City",
                "phone": make.typo(phone, 0.05) if source == "a" else phone.strip("(").replace(") ", "/"),
                "cuisine": cuisine if make.chance(0.5) else make.skewed(make.words[:25]),
            }
            for source in make.copies(repeated, 2)
        ]


def companies(make, repeated):
    name = f"{make.phrase(1, 2)} {make.choice(['Systems', 'Foods', 'Logistics', 'Trading', 'Steel', ''])}".strip()
    here, tax, rows = make.place(), make.digits(9), []
    for source in make.copies(repeated, 4):
        street, town, postcode, phone = make.place() if make.chance(0.1) else here
        rows.append(
            {
                "source": source,
                "name": make.typo(name, 0.1) + make.choice([" Ltd", " Limited", ", Inc.", ""]),
                "tax": make.maybe(make.typo(tax, 0.02), 0.5),
                "street": make.street(street),
                "town": town,
                "postcode": make.maybe(postcode, 0.8),
                "phone": make.maybe(phone if make.chance(0.5) else here[3], 0.7),
                "credit": str(make.randrange(1, 90) * 500),
            }
        )
    yield rows


def songs(make, repeated):
    artist = make.phrase(1, 3)
    for _ in range(make.choice([1, 1, 1, 2])):
        album, year = make.phrase(1, 4), make.randint(1965, 2020)
        for track in range(1, make.choice([2, 2, 2, 3, 6, 11])):
            title, seconds, rows = make.phrase(1, 5), make.randint(100, 420), []
            for source in make.copies(repeated, 5):
                titles = {"b": f"{artist} - {title}", "c": f"{title} ({album})", "d": f"{track:03}-{title}"}
                lengths = {"b": str(seconds * 1000), "c": f"{seconds / 60:.3f}", "d": str(seconds)}
                rows.append(
                    {
                        "source": source,
                        "track": make.maybe(str(track), 0.9),
                        "title": make.typo(titles.get(source, title), 0.3),
                        "length": make.maybe(lengths.get(source, f"{seconds // 60}:{seconds % 60:02}"), 0.9),
                        "artist": make.maybe(make.typo(artist, 0.2), 0.9 * (source != "b")),
                        "album": make.maybe(make.typo(album, 0.2), 0.9 * (source != "c")),
                        "year": make.maybe(str(year) if source != "e" else f"'{year % 100:02}", 0.8),
                    }
                )
            yield rows


def citations(make, repeated):
    """A few papers are cited very many times."""
    people = [(make.skewed(make.givens).title(), make.phrase(1)) for _ in range(4)]
    topic = make.phrase(2)
    for _ in range(make.randint(1, 5)):
        authors = [people[0], *make.sample(people[1:], make.randint(0, 3))]
        title = f"{make.phrase(2, 6)} {topic if make.chance(0.5) else make.phrase(1)}"
        venue, year, page = (
            " ".join(make.words[(n := make.randrange(12) * 4) : n + 4]),
            make.randint(1988, 1999),
            make.randint(1, 600),
        )
        count = min(int(make.paretovariate(0.7)) + 1, 120) if make.chance(repeated) else 1
        styles = ["{0} {1}", "{0[0]}. {1}", "{1}, {0[0]}."]
        yield [
            {
                "source": "a",
                "authors": " and ".join(style.format(*author) for author in authors),
                "title": make.typo(title if make.chance(0.9) else title.rsplit(" ", 2)[0], 0.2),
                "venue": make.maybe(
                    make.choice([venue, f"In Proc. {venue}", "".join(w[0] for w in venue.split())]), 0.8
                ),
                "year": make.maybe(str(year + make.chance(0.05)), 0.8),
                "pages": make.maybe(make.choice(["", "pp. "]) + f"{page}-{page + 11}", 0.6),
            }
            for style in make.choices(styles, k=count)
        ]


def products(make, repeated):
    brand, kind = (
        make.skewed(make.words[200:260]).title(),
        " ".join(make.words[(n := make.randrange(30) * 2) : n + 2]),
    )
    line, letters = make.phrase(1, 2), "".join(make.choices("ABCDKLMPSTX", k=2))
    for _ in range(make.choice([1, 1, 2, 3, 4])):
        code, colour = (
            f"{letters}-{make.digits(3)}{make.choice('BSW')}",
            make.choice(["Black", "Silver", "White"]),
        )
        size, price = f"{make.choice([2, 4, 8, 16, 32])}GB", 2 ** make.uniform(3, 10)
        yield [
            {
                "source": source,
                "title": " ".join(
                    filter(
                        None,
                        [
                            brand,
                            line,
                            make.maybe(size, 0.7),
                            kind,
                            make.maybe(colour, 0.6),
                            make.maybe(make.phrase(1, 3), 0.4),
                            make.maybe(code if source == "a" else code.replace("-", ""), 0.8),
                        ],
                    )
                ),
                "brand": make.maybe(brand, 0.8),
                "model": make.maybe(code, 0.6),
                "price": make.maybe(f"${price * make.uniform(0.85, 1.15):.2f}", 0.8),
            }
            for source in make.copies(repeated, 2)
        ]


def labelled(kind, rows, repeated, seed=1):
    """About so many rows with `id`, `source` and the true `cluster`. A share of the entities is `repeated`."""
    make, found, entities = Inventor(seed), [], 0
    while len(found) < rows:
        for records in kind(make, repeated):
            entities += 1
            found += [{**record, "cluster": str(entities)} for record in records]
    make.shuffle(found)
    return pl.DataFrame(
        [{"id": str(n), **record} for n, record in enumerate(found, 1)], infer_schema_length=None
    )
