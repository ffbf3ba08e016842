"""-k: choosing checks by words in their ids, joined with `and`, `or`, `not` and parentheses."""

import ast
import re

from gdbproof.errors import BadInput

_WORD = r"[\w:+.\[\]\\/-]+"
_OPERATORS = ("and", "or", "not")


def matches(keyword: str, check_id: str) -> bool:
    def as_python(word: re.Match[str]) -> str:
        return word[0] if word[0] in _OPERATORS else str(word[0].lower() in check_id.lower())

    # With each word replaced by True or False, the expression has Python's grammar.
    try:
        if stray := re.sub(rf"{_WORD}|[\s()]", "", keyword):
            raise ValueError(stray)
        return _evaluate(ast.parse(re.sub(_WORD, as_python, " ".join(keyword.split())), mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        hint = "join words with and, or, not: -k 'opencl or core'"
        raise BadInput(f"-k {keyword!r} is not an expression", hint=hint) from error


def _evaluate(node: ast.expr) -> bool:
    match node:
        case ast.Constant(bool(value)):
            return value
        case ast.UnaryOp(ast.Not(), operand):
            return not _evaluate(operand)
        case ast.BoolOp(operator, operands):
            values = [_evaluate(operand) for operand in operands]
            return all(values) if isinstance(operator, ast.And) else any(values)
    raise ValueError(ast.unparse(node))
