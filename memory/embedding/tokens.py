def estimate_tokens(text: str) -> int:
    """A model's token count, roughly, with no tokenizer: 4 ASCII characters or 1 CJK character each."""
    extra_bytes = len(text.encode("utf-8", "surrogatepass")) - len(text)
    return (2 * len(text) + 3 * extra_bytes + 7) // 8
