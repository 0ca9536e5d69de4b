"""Room names made comparable, as SQL expressions of a column."""

from warehouse.sql import literal

# What authoring tools and people write where they have no name.
PLACEHOLDERS = (
    "room|rm|space|ifcspace|zone|area|default|name|unnamed|unknown|undefined|unassigned|none|null"
    "|tbd|na|raum|unbenannt|ruimte|pièce|espace|local|locale|stanza|habitación|espacio|rum|rom"
    "|помещение|房间|部屋"
)
# A word that only numbers a room: 12, a101, 14b, iii, b, no.
NUMBERING = r"[a-z]{0,2}\pN+[a-z]?\pN*|x{0,3}(ix|iv|v?i{0,3})|[a-z]|no|nr"


def folded(text: str) -> str:
    """In lower case, with single spaces."""
    return rf"trim(regexp_replace(lower(nfc_normalize({text})), '[\s\pZ]+', ' ', 'g'))"


def plain_name(text: str) -> str:
    """'Office 2.14a' and 'OFFICE-III' are 'office'. 'Room 12' and '101' are NULL."""
    spaced = rf"regexp_replace({folded(text)}, 'wc(\d)', 'wc \1')"  # or it would pass for a number
    words = rf"regexp_extract_all({spaced}, '[\pL\pM\pN]+')"
    kept = rf"""[
        regexp_replace(word, '\pN+', '', 'g')
        FOR word IN {words} IF NOT regexp_full_match(word, {literal(NUMBERING)})
    ]"""
    name = f"array_to_string({kept}, ' ')"
    return f"nullif(regexp_replace({name}, {literal(f'^(new )?({PLACEHOLDERS})$')}, ''), '')"
