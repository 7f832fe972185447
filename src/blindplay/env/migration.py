"""Format 1 kept no snapshots, so its player gets back what can be defined again from its calls."""

import ast
from collections.abc import Iterator, Sequence

from blindplay.journal.workspace_events import Returned
from blindplay.sandbox.kernel import Kernel

_MAX_NAMES_LENGTH = 2000


def predates_snapshots(result: Returned) -> bool:
    return "snapshot" not in result.model_fields_set


def define_again(kernel: Kernel, results: Sequence[Returned]) -> str:
    """Run the definitions of the calls that ran to their end, and say what is back."""
    sources, kernel.snapshot = kernel.sources, ()
    is_back: dict[str, bool] = {}
    imported: set[str] = set()
    for number, (code, result) in enumerate(zip(sources, results, strict=True)):
        for names, source, is_import in _definitions(code) if result.ok else ():
            if is_import and source.strip() in imported:
                continue
            imported.add(source.strip())
            kernel.sources = sources[:number]  # so that tracebacks name the call that defined it
            is_back |= dict.fromkeys(names, kernel.run(source).ok)
    kernel.sources = list(sources)
    back = ", ".join(name for name, ok in is_back.items() if ok)
    if failed := [name for name, ok in is_back.items() if not ok]:
        kernel.run(f"[globals().pop(name, None) for name in {failed}]; None")  # older versions
    kernel.sources = sources
    lost = "Python was restarted: your variables and the goals' `when` tests are lost"
    if not back:
        return f"{lost}, and so are your functions and imports."
    return (
        f"{lost}. Only these are back, as your calls that ended without an error defined them: "
        f"{back[:_MAX_NAMES_LENGTH]}."
    )


def _definitions(code: str) -> Iterator[tuple[list[str], str, bool]]:
    """Each top-level import, function and class: its names, and its source on its own lines."""
    try:
        body = ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    for node in body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [each.asname or each.name.partition(".")[0] for each in node.names]
            yield [name for name in names if name != "*"], ast.unparse(node), True
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            first = min([node.lineno, *(each.lineno for each in node.decorator_list)]) - 1
            lines = code.split("\n")[first : node.end_lineno]
            yield [node.name], "\n" * first + "\n".join(lines), False
