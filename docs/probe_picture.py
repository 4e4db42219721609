"""Draws docs/probe.svg. Run `python docs/probe_picture.py` from the project's folder."""

import io
import re
import sys
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI

from cascade_cli.cli import console
from cascade_cli.cli.app import main

COMMAND = "cascade probe sample_pages/northloom/ridge-wool-jumper.html"

console.out = Console(record=True, width=80, file=io.StringIO(), markup=False, emoji=False, highlight=False)
sys.argv[:] = COMMAND.split()
with suppress(SystemExit):
    main()
console.out.print()  # else the last line loses its underscores
svg = console.out.export_svg(title=COMMAND, theme=MONOKAI, unique_id="probe")
# rich links to a web font and to itself; the picture should stand alone.
svg = re.sub(r"\s*(?:@font-face \{.*?\}|<!--.*?-->)", "", svg, flags=re.DOTALL)
Path("docs/probe.svg").write_text(
    svg.replace("Fira Code, ", "Menlo, Consolas, 'DejaVu Sans Mono', "), encoding="utf-8"
)
