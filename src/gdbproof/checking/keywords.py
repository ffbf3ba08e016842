"""-k: pytest's expressions, held against a check's id alone, and not its file's or its markers' names."""

from gdbproof.errors import BadInput


def matches(keyword: str, check_id: str) -> bool:
    from _pytest.mark.expression import Expression

    def is_in_id(word: str, /, **arguments: object) -> bool:
        return word.lower() in check_id.lower()

    try:
        expression = Expression.compile(keyword)
    except Exception as error:  # Its class differs between pytest 8 and 9.
        hint = "join words with and, or, not: -k 'opencl or core'"
        raise BadInput(f"-k {keyword!r} is not an expression: {error}", hint=hint) from error
    return expression.evaluate(is_in_id)
