"""The hand-written tokenizer and filters, against the stock ones that the recipe names."""

import random
import subprocess
import sys
from pathlib import Path

import lucene
import msgspec
import pytest

from engine.model.analysis import UNSPACED, recipe
from pylucene import toolchain
from support.paths import ROOT

SEED = 1
# Each branch of the patterns, and each side of their limits.
PIECES = [
    *"aabzAABZ001199..++#  \n-_'",
    *["C", "C++", "C#", "HTTP", "Server", "3.11", ".0rc1", "1.2.3.4.5.6.7.8", "x" * 62, "y" * 253],
    *"éÉßİёЁΣςάا٣²Ⅷ’日のｶﾞﾟＡ１ก\u0e31\u0301\u0903\u20dd\xad\ufe0f\u200d😀𝐀𝟗𠀀\U000e0100",
    *"™½ﬁ…\xa0㍿⼈ำ\u1112\u1161\u11ab\u3099\u0323\u0306и\ufdfa",
    *(chr(ord(edge) + step) for edge in UNSPACED.replace("-", "") for step in (-1, 0, 1)),
]


def random_texts(seed, count):
    chance = random.Random(seed)
    for _ in range(count):
        pieces = PIECES[: chance.choice([25, 35, 70, len(PIECES)])]
        yield "".join(chance.choices(pieces, k=chance.randint(1, 16)))


def compare(texts, folder):
    """The texts that are analysed differently, and the number of positions compared."""
    files = {folder / "recipe.json": recipe(), folder / "texts.json": texts}
    for file, content in files.items():
        file.write_bytes(msgspec.json.encode(content))
    java = [toolchain.jdk() / "bin/java", "-XX:TieredStopAtLevel=1", "-Dstdout.encoding=UTF-8"]
    program = Path(__file__).with_name("AnalysisComparison.java")
    command = [*java, "-cp", lucene.CLASSPATH, program, *files]
    *differences, compared = subprocess.check_output(command, text=True).strip().split("\n")
    return differences, int(compared)


@pytest.mark.long
def test_terms_positions_and_offsets_are_those_of_the_stock_components(tmp_path):
    characters = [chr(it) for it in range(0, sys.maxunicode // 5, 7) if not 0xD800 <= it < 0xE000]
    texts = [
        *random_texts(SEED, 40_000),
        *(f"{it}a{it}# {it}# 日{it}" for it in characters),
        *(file.read_text() for file in ROOT.glob("docs/*.md")),
    ]
    differences, compared = compare(texts, tmp_path)
    assert differences[:5] == []
    assert compared > 200_000
