"""Other people's text and our figures, made fit for a terminal or a page."""


def printable(text: str) -> str:
    """Control characters, which could drive a terminal or reorder a line, become visible escapes."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:,.1f}"


def duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return "-"
    minutes, seconds = divmod(round(max(0, milliseconds) / 1000), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h {minutes:02}m" if hours else f"{minutes}m {seconds:02}s" if minutes else f"{seconds}s"
