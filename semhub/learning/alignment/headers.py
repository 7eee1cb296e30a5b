"""What a header says that its column holds."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache

from anyascii import anyascii

GIVEN, FAMILY, NAME = "given name", "family name", "name"

_SYNONYMS = {
    GIVEN: "firstname givenname givennames forename forenames christianname first given fname fn vorname prenom "
    "voornaam",
    "middle name": "middlename middle mname middleinitial mi",
    FAMILY: "lastname familyname surname last family lname ln sname nachname familienname nomdefamille apellido "
    "apellidos cognome achternaam",
    NAME: "name fullname displayname wholename completename nombrecompleto nomcomplet naam",
    "organisation": "company companyname organisation organisationname organization organizationname org orgname "
    "business businessname firm firma societe empresa",
    "birth date": "birthdate datebirth dob birthday birth born borndate bdate bday geburtsdatum geburtstag "
    "datenaissance naissance fechanacimiento datanascita geboortedatum",
    "birthplace": "birthplace placebirth pob birthcity citybirth geburtsort",
    "gender": "gender sex geschlecht sexe sexo",
    "email": "email emailaddress mail emailid courriel correo",
    "phone": "phone phonenumber telephone telephonenumber tel telnumber ph phnumber telefon telefono telefoon",
    "mobile": "mobile mobilenumber mobilephone cell cellphone cellnumber mob handy",
    "fax": "fax faxnumber",
    "address": "address streetaddress street address1 addressline addressline1 street1 line1 strasse adresse rue "
    "calle direccion indirizzo straat adres",
    "address 2": "address2 addressline2 street2 line2",
    "house number": "housenumber streetnumber hausnummer huisnummer",
    "city": "city town towncity citytown cityname locality suburb municipality ort stadt wohnort ville ciudad citta "
    "woonplaats",
    "region": "state province region stateprovince statecode bundesland provincia",
    "postcode": "postcode postalcode postal zip zipcode zip5 pcode plz postleitzahl codepostal codigopostal",
    "country": "country countryname countrycode ctry land pays pais",
    "social security number": "ssn socialsecuritynumber socialsecurity socsecid",
    "tax number": "taxid taxnumber tin ein",
    "VAT number": "vat vatid vatnumber ustid ustidnr ustidnumber",
    "website": "website url web homepage www",
    "description": "description desc descr",
    "manufacturer": "manufacturer mfr mfg maker brand",
    "quantity": "quantity qty",
    "amount": "amount amt total totalamount",
    "creation": "created createddate datecreated creationdate signup signupdate joined joindate registered",
    "change": "updated updateddate modified modifieddate changed lastupdated lastmodified",
}
_CONCEPTS = {word: concept for concept, words in _SYNONYMS.items() for word in words.split()}
_SPELT_OUT = {
    **dict.fromkeys(("no", "nr", "num", "nbr"), "number"),
    "addr": "address",
    "nm": "name",
    "dt": "date",
    "cd": "code",
    "ship": "shipping",
    "bill": "billing",
}
_IDLE = re.compile("of|the|de|di|at|on|cust|customer|client|contact|user|member|person|patient|primary|main")
_ANOTHERS = re.compile(
    "spouse|partner|mother|father|parent|guardian|child|kin|emergency|manager|agent|rep|owner|doctor|referrer"
    "|referred|employer|maiden|previous|prev|former|old|birth|death"
)
_ELSEWHERE = frozenset({"shipping", "delivery", "work", "office"})
_WHOLES = frozenset({"address", "name", "location", "profile", "personal", "details", "info", "data"})
"""They only say what a value is a part of, as in `address.city`."""
_TITLES = re.compile(
    "(?:product|item|article)?(?:name|title)|(?:artikel|produkt)?bezeichnung|(?:artikel|produkt)name"
)
_NUMBERED = re.compile(r"(?:[a-z]|col|column|field|var|attr|unnamed)?\d*")
_KEY = re.compile(r"id|key|number|code|ref|reference|sku|ean|upc|isbn|account|acct|version|uid")
_NAMES = (GIVEN, FAMILY, "organisation")
_CONFUSED = ({"phone", "mobile"}, {"tax number", "VAT number"})
_NOT_QUANTITIES = ("postcode", "phone", "mobile", "fax", "social security number", "tax number")


@dataclass(frozen=True, slots=True)
class Meaning:
    words: tuple[str, ...]
    """With abbreviations spelt out."""
    concept: str | None
    qualifiers: frozenset[str]
    """The words beside the concept's, as in `billing_zip`."""

    @property
    def is_blank(self) -> bool:
        """Whether it only numbers its column, like `c3`."""
        return bool(_NUMBERED.fullmatch("".join(self.words)))

    @property
    def is_key(self) -> bool:
        """Whether its digits name something, and count nothing."""
        return self.concept in _NOT_QUANTITIES or bool(self.words and _KEY.fullmatch(self.words[-1]))

    @property
    def whose(self) -> frozenset[str]:
        """The words that make it another person's value, or that of another time."""
        return frozenset(filter(_ANOTHERS.fullmatch, self.qualifiers))

    def says_the_same_as(self, other: Meaning) -> bool:
        return (self.concept, self.qualifiers) == (other.concept, other.qualifiers) and not self.is_blank

    def resembles(self, other: Meaning) -> bool:
        """Like `price` and `unit_price`, or `authors` and `auth`."""
        if self.is_blank or other.is_blank:
            return False
        if self.concept and self.concept == other.concept:
            return not self.qualifiers or not other.qualifiers
        if all(_TITLES.fullmatch("".join(each.words)) for each in (self, other)):
            return True
        fewer, more = sorted((self.words, other.words), key=len)
        return all(map(_abbreviate, fewer, more[-len(fewer) :]))

    def may_be_elsewhere(self, other: Meaning) -> bool:
        """Goods may be sent home or not, and only duplicates can tell."""
        return self.qualifiers & _ELSEWHERE != other.qualifiers & _ELSEWHERE

    def contradicts(self, other: Meaning) -> bool:
        if self.is_blank or other.is_blank:
            return False
        concepts = {self.concept, other.concept}
        # A bare "name" may be any kind of name.
        open_ = None in concepts or concepts in (*_CONFUSED, *({NAME, each} for each in _NAMES))
        return self.whose != other.whose or (len(concepts) > 1 and not open_)


def _abbreviate(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    consonants = re.sub(r"(?<!^)[aeiou]", "", long)
    return short in (long, consonants) or (len(short) > 2 and long.startswith(short))


@cache
def meaning_of(header: str) -> Meaning:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", anyascii(header).replace("#", " number ")).lower()
    spelt = [_SPELT_OUT.get(word, word) for word in re.findall(r"[a-z]+|\d+", spaced)]
    words = tuple(word for word in spelt if not _IDLE.fullmatch(word)) or tuple(spelt)
    # The last words of a header say what it is: `last_login` is no family name.
    for start in range(len(words)):
        if concept := _CONCEPTS.get("".join(words[start:])):
            return Meaning(words, concept, frozenset(words[:start]) - _WHOLES)
    return Meaning(words, None, frozenset(words))
