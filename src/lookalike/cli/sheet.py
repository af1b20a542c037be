"""Groups as one HTML file that needs nothing else, and runs nothing."""

import base64
import html
from collections.abc import Iterator
from pathlib import Path

from lookalike import Groups, Library
from lookalike.cli import terminal, wording
from lookalike.writing import new_file

HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Lookalike</title>
<style>
:root { color-scheme: light dark; font: 14px/1.4 system-ui, sans-serif; }
body { margin: 2rem; }
h2 { font-size: 1rem; margin: 2rem 0 .75rem; }
section div { display: flex; flex-wrap: wrap; gap: 1rem; }
figure { margin: 0; width: 256px; overflow-wrap: anywhere; }
img { display: block; width: 256px; height: 192px; object-fit: contain; background: #8882; }
small { display: block; opacity: .7; }
</style>
"""


def write_sheet(library: Library, groups: Groups, file: Path) -> None:
    with new_file(file, "utf-8") as out:
        out.writelines(_page(library, groups))


def _page(library: Library, groups: Groups) -> Iterator[str]:
    yield HEAD + f"<h1>{terminal.count(len(groups), 'group')}</h1>\n"
    for group in groups:
        yield f"<section><h2>{wording.heading(group)}</h2><div>\n"
        for member, note in zip(group.members, wording.notes(group), strict=True):
            picture = base64.b64encode(library.thumbnail(member) or b"").decode()
            facts = wording.facts(member)
            yield (
                f'<figure><img alt="" loading="lazy" src="data:image/webp;base64,{picture}">'
                f"<figcaption><b>{_text(member.path.name)}</b><br>{_text(note)}"
                f"<small>{facts}</small><small>{_text(member.path.parent)}</small></figcaption></figure>\n"
            )
        yield "</div></section>\n"
    for stretch in groups.stretches:
        yield f"<h2>Shared {stretch.medium}</h2>\n"
        for path, span in zip(stretch.paths, wording.spans(stretch), strict=True):
            yield f"<p>{span} of {_text(path)}</p>\n"


def _text(value: Path | str) -> str:
    return html.escape(terminal.text(terminal.one_line(value)).plain)
