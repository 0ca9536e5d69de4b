"""Go through a BAG 2.0 extract's zips and XML, for the objects that exist on its day."""

import re
import shutil
import tempfile
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import Element

from warehouse.errors import CitytwinError
from warehouse.messages import listed
from warehouse.readers.archives import MOST_EXPANSION
from warehouse.readers.city_model import Values
from warehouse.readers.city_rows import skipped_notes
from warehouse.readers.formats import ZIP_METHODS
from warehouse.readers.xml_stream import as_number, local, members

DEEPEST_NESTING = 4  # zips; a real extract has up to three
CODES = {"Pand": "PND", "Verblijfsobject": "VBO"}
FILE_CODE = re.compile(r"(PND|VBO|NUM|OPR|WPL|LIG|STA)\d{8}")
NO_OBJECTS = re.compile(r"Leveringsdocument|GEM-WPL-RELATIE|InOnderzoek|__MACOSX")
ABSENT = {
    "pand gesloopt": "demolished",
    "niet gerealiseerd pand": "never built",
    "bouwvergunning verleend": "not yet built",
    "pand ten onrechte opgevoerd": "entered in error",
    "verblijfsobject ingetrokken": "withdrawn",
    "niet gerealiseerd verblijfsobject": "never built",
    "verblijfsobject ten onrechte opgevoerd": "entered in error",
}
INACTIVE = ("tijdstipInactief", "tijdstipNietBagLV", "tijdstipNietBAGLV")
NUMBERS = ("oorspronkelijkBouwjaar", "oppervlakte", "voorkomenidentificatie")


class Extract:
    """One pass over an extract for one kind of object, with a count of all that is left out."""

    def __init__(self, path: Path, kind: str) -> None:
        self.path, self.kind = path, kind
        self.numbers: list[int] = []
        self.absent: Counter[str] = Counter()
        self.others: Counter[str] = Counter()
        self.unread: list[str] = []
        self.expanded = 0

    def existing(self) -> Iterator[tuple[Element, Values]]:
        with self.path.open("rb") as file:
            is_zip = self.path.suffix.lower() == ".zip"
            for document in self._documents(file, 1) if is_zip else [file]:
                yield from self._existing_in(document)
        if not self.numbers and not self.absent:
            raise CitytwinError(
                f"{self.path} holds no {self.kind} of BAG 2.0. Load its PND files as buildings "
                "and its VBO files as units; BAG 1.0 is not read."
            )

    def notes(self) -> list[str]:
        notes = skipped_notes(self.absent, "versions that are not current or do not exist")
        notes += skipped_notes(self.others, "objects of other kinds")
        if self.unread:
            notes.append(f"Skipped files that hold no {self.kind}: {listed(self.unread, most=8)}.")
        return notes

    def _existing_in(self, document: IO[bytes]) -> Iterator[tuple[Element, Values]]:
        day = None
        for member in members(document, within="standBestand"):
            if local(member.tag) == "bagInfo":
                day = member.findtext(".//{*}StandTechnischeDatum")
            elif local(member.tag) == "stand":
                for element in (each for holder in member for each in holder):
                    if local(element.tag) != self.kind:
                        self.others[local(element.tag)] += 1
                    elif reason := _why_absent(fields := _fields(element), day):
                        self.absent[reason] += 1
                    else:
                        self.numbers.append(len(self.numbers) + self.absent.total() + 1)
                        yield element, fields

    def _documents(self, file: IO[bytes], depth: int) -> Iterator[IO[bytes]]:
        if depth > DEEPEST_NESTING:
            raise CitytwinError(
                f"{self.path} has zips nested more than {DEEPEST_NESTING} deep. "
                "Unpack it, and load its XML files."
            )
        with zipfile.ZipFile(file) as archive:
            for entry in filter(self._is_wanted, archive.infolist()):
                self.expanded += entry.file_size  # zipfile gives no more than is declared
                if self.expanded > MOST_EXPANSION * self.path.stat().st_size:
                    raise CitytwinError(
                        f"{self.path} expands to over {MOST_EXPANSION} times its size, which no "
                        "BAG extract does. If you trust it, unpack it and load its XML files."
                    )
                if entry.compress_type not in ZIP_METHODS:
                    raise CitytwinError(
                        f"{self.path} is not packed with Deflate, as BAG extracts are. Unpack it, "
                        "and load its XML files."
                    )
                with archive.open(entry) as member:
                    if entry.filename.lower().endswith(".xml"):
                        yield member
                        continue
                    # Reading a zip seeks, and each seek back in a member inflates it anew.
                    with tempfile.TemporaryFile() as copy:
                        shutil.copyfileobj(member, copy)
                        yield from self._documents(copy, depth + 1)

    def _is_wanted(self, entry: zipfile.ZipInfo) -> bool:
        """By name, as most of a national extract is about other things."""
        name = entry.filename
        code = FILE_CODE.search(name.rpartition("/")[2])
        is_other = NO_OBJECTS.search(name) or (code and code[1] != CODES[self.kind])
        if name.lower().endswith((".xml", ".zip")) and not is_other:
            return True
        if not entry.is_dir():
            self.unread.append(name)
        return False


def _fields(element: Element) -> Values:
    texts = defaultdict(list)
    for child in element:
        if local(child.tag) == "geometrie":
            continue
        for each in child.iter():
            if each.text and not len(each):
                texts[local(each.tag)].append(each.text.strip())
    fields: Values = {name: ",".join(values) for name, values in texts.items()}
    return fields | {name: as_number(fields[name]) for name in NUMBERS if name in fields}


def _why_absent(fields: Values, day: str | None) -> str | None:
    if not fields.keys().isdisjoint(INACTIVE):
        return "inactive"
    # A change can be registered ahead of its date, which ends the current version in the future.
    if (end := fields.get("eindGeldigheid")) and (not day or end <= day):
        return "historic"
    if day and fields.get("beginGeldigheid", "") > day:
        return "not yet valid"
    return ABSENT.get(fields.get("status", "").lower())
