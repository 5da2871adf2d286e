"""What no real disk or Samba will produce. tests/e2e/documents/test_permissions.py has the rest."""

import struct

import pytest

from conf.settings import load_settings
from crawler.state.database import Database
from crawler.state.seeds import Seeds
from crawler.stores.accounts import Account, sid_bytes
from crawler.stores.readers import file_access
from crawler.stores.security_descriptors import permissions_in
from runtime.access_lists import AccessList, admits, principals_of

ALLOW, DENY, ALLOW_IF, DENY_IF = 0, 1, 9, 10
ANN, OTHER_ANN, HR, GONE, DOMAIN_USERS = (f"S-1-5-21-7-{n}" for n in (1001, 1002, 1003, 1004, 513))
WORLD = "S-1-1-0"
ACCOUNTS = {
    ANN: Account("user", "CORP", "Ann", is_local=True),
    OTHER_ANN: Account("user", "PARTNER", "Ann", is_local=False),
    HR: Account("group", "CORP", "hr", is_local=True),
    DOMAIN_USERS: Account("group", "CORP", "Domain Users", is_local=True),
}
PEOPLE = {
    "ann": ("ann", ["domain users"]),
    "bob": ("CORP\\bob", ["CORP\\HR"]),
    "hr": ("hr", []),
    "sid": ("S-1-5-21-7-2000", []),
    "key": (None, []),
}


def descriptor(*entries):
    """Ann owns it, and each entry is about reading."""
    aces = b"".join(
        struct.pack("<BBHI", kind, 0, 8 + len(sid_bytes(sid)), 1) + sid_bytes(sid)
        for kind, sid in entries
    )
    header = struct.pack("<HH4I", 1, 0x8004, 20, 0, 0, 20 + len(sid_bytes(ANN)))
    return header + sid_bytes(ANN) + struct.pack("<4H", 2, 8 + len(aces), len(entries), 0) + aces


def readers(packed):
    values = file_access([], permissions_in(packed, ACCOUNTS.get)).readers
    return " ".join(name for name, it in PEOPLE.items() if admits(values, principals_of(*it)))


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ([], ""),
        ([(ALLOW, WORLD)], "ann bob hr sid key"),
        ([(ALLOW, "S-1-5-11")], "ann bob hr sid"),
        ([(DENY, HR), (ALLOW, WORLD)], "ann hr sid"),
        ([(ALLOW, WORLD), (DENY, HR)], "ann bob hr sid key"),
        ([(ALLOW, HR)], "bob"),
        ([(ALLOW, OTHER_ANN)], ""),
        ([(ALLOW, "S-1-3-4")], "ann"),
        ([(DENY, GONE), (ALLOW, WORLD)], "sid"),
        ([(ALLOW, DOMAIN_USERS)], "ann"),
        ([(DENY, DOMAIN_USERS), (ALLOW, WORLD)], ""),
        ([(ALLOW_IF, HR), (ALLOW, ANN)], "ann"),
        ([(DENY_IF, HR), (ALLOW, WORLD)], "ann hr sid"),
    ],
)
def test_whom_a_descriptor_admits(entries, expected):
    assert readers(descriptor(*entries)) == expected


def test_a_null_list_is_open_and_a_missing_or_damaged_one_is_a_fault():
    assert readers(struct.pack("<HH4I", 1, 0x8004, 0, 0, 0, 0)) == "ann bob hr sid key"
    whole = descriptor((DENY, HR), (ALLOW, WORLD))
    too_long = descriptor(*((ALLOW, f"S-1-5-21-7-{n}") for n in range(3000, 5000)))
    cut = (whole[:size] for size in range(len(whole)))
    for packed in (struct.pack("<HH4I", 1, 0x8000, 0, 0, 0, 0), too_long, *cut):
        with pytest.raises(OSError):
            readers(packed)


def test_names_cannot_break_out_of_a_list():
    entries = permissions_in(descriptor((ALLOW, HR)), ACCOUNTS.get).read
    text = AccessList("/srv/a\t+everyone", entries).text()
    assert AccessList.parse(text).entries == entries
    assert not any("\t" in name for name in principals_of("x\tgroup:hr", ["y\teveryone"]))


def test_removing_a_seed_does_not_open_the_one_inside_it(tmp_path):
    settings = load_settings("/dev/null", tmp_path)
    with Database(settings) as database, database.transaction():
        seeds = Seeds(database, settings)
        outer = seeds.save("file:///srv/", {"permissions": "copy"}, keep_budget=True)
        inner = seeds.save("file:///srv/hr/", {"depth": 2}, keep_budget=True)
        other = seeds.save("file:///home/", {}, keep_budget=True)
        seeds.forget(outer)
        assert [seeds[it.id].copies_permissions for it in (inner, other)] == [True, False]
        assert seeds[inner.id].options.depth == 2
