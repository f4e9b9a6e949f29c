from string import ascii_lowercase


def alphabet_of(word: str) -> list[str]:
    """The letters that a slip in typing it may bring in."""
    block = ord(max(word)) // 64 * 64  # where its script stands in Unicode
    letters = ascii_lowercase if word.isascii() else map(chr, range(block - 64, min(block + 128, 0xD800)))
    return [letter for letter in letters if letter.isalpha()]
