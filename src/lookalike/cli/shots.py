"""The command that lists a video's shots."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lookalike import Shot, contact_sheet, detect_shots, timecode
from lookalike.cli import options, terminal
from lookalike.cli.output import Editing
from lookalike.errors import UsageError

HEADER = ("shot", "start", "end", "transition")


@options.with_declared_options
def shots(
    video: Annotated[Path, Argument(help="It need not be in a library.", readable=False)],
    sheet: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write a new JPEG or PNG with a frame of each shot."),
    ] = None,
    *,
    editing: Editing,
    as_csv: options.Csv = False,
    json: options.Json = False,
    library: Annotated[Path | None, Option(hidden=True)] = None,
) -> None:
    """List the shots of a video, between its cuts, fades and dissolves."""
    options.at_most_one({"--json": json, "--csv": as_csv})
    options.check_new(sheet)
    if sheet and sheet.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise UsageError(f"The sheet must be a .jpg or .png file, not {sheet}.")
    found = detect_shots(video)
    rows = [(n, shot.start, shot.end, shot.transition or "") for n, shot in enumerate(found, 1)]
    if json:
        terminal.show_json(found)
    elif as_csv:
        terminal.show_csv(HEADER, ((n, f"{a:.3f}", f"{b:.3f}", kind) for n, a, b, kind in rows))
    else:
        table = ((_cells(number, shot), "") for number, shot in enumerate(found, 1))
        terminal.show_table((*HEADER, "frame", "timecode"), table)
    if found.damaged:
        terminal.say(f"{video} is damaged: these are the shots of what could be read.", "yellow")
    if sheet and found:
        from lookalike.cli.drawing import save

        save(contact_sheet(video, found), sheet)
        terminal.say(f"Wrote {sheet}.")
    editing.deliver(found)


def _cells(number: int, shot: Shot) -> list[str]:
    times = timecode.write(shot.start), timecode.write(shot.end)
    return [str(number), *times, shot.transition or "", str(shot.start_frame), shot.timecode or ""]
