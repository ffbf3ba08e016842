"""Folders and files as people really name and save them."""

import codecs

import pytest

pytestmark = pytest.mark.slow

AWKWARD = """Zoë's "two $HOME" `x` [1] %s"""


def as_on_windows(text):
    return codecs.BOM_UTF8 + text.rstrip("\n").replace("\n", "\r\n").encode()


def test_names_stay_text_and_line_ends_do_not_matter(verify, folder_of, adder):
    renamed = {
        "-größe $x 'y'.c": adder["main.c"],
        "-my $script 'ü'.gdb": adder["script.gdb"],
        "résumé 1.txt": adder["transcript.txt"].replace("main.c", "-größe $x 'y'.c"),
    }
    echo = {
        "main.c": "#include <stdio.h>\n#include <stdlib.h>\n"
        'int main(int n, char **words) { printf("%s|%s\\n", words[1], getenv("WORD")); }\n',
        "scenario.toml": f"arguments = ['''{AWKWARD}''']\nenv.WORD = '''{AWKWARD}'''",
        "s.gdb": "run",
        "golden.txt": f"{AWKWARD}|{AWKWARD}\n[Inferior 1 (process 1) exited normally]",
    }
    folders = [
        folder_of(AWKWARD, {name: as_on_windows(text) for name, text in adder.items()}),
        folder_of("web", {name: text.replace(" ", "\xa0") for name, text in adder.items()}),
        folder_of("renamed", renamed),
        folder_of("echo", echo),
    ]
    result = verify(scenarios=folders)
    assert list(result.statuses.values()) == ["passed"] * len(folders), result.stdout
    assert f"host/{AWKWARD}" in result.checks
