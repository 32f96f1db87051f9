"""Numbers as people read them."""


def number_text(value: float, pattern: str) -> str:
    """`pattern.format(value)`, without a sign on what rounds to zero."""
    text = pattern.format(value)
    return text if any(digit in text for digit in "123456789") else text.lstrip("+-")
