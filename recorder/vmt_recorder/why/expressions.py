"""Rewriting one statement's expressions, so that they report what they evaluate.

Each hook is given a value and returns it. So nothing is evaluated twice or in another order, and no
truth value is taken that the original code does not take.
"""

import ast
import re
from collections.abc import Callable, Collection
from itertools import count
from typing import Any

from vmt_recorder.why.sites import Site

CALL_VARIABLE = "__vmt_call__"
"""The local variable of a rewritten function that holds its `Activation`."""

_ARITHMETIC_FUNCTIONS = frozenset(("abs", "float", "int", "max", "min", "pow", "round"))
_PURE_FUNCTIONS = _ARITHMETIC_FUNCTIONS | {
    *("all", "any", "bool", "enumerate", "getattr", "hasattr", "isinstance", "len", "list"),
    *("print", "range", "set", "sorted", "str", "sum", "super", "tuple", "type", "zip"),
}
_NUMBER_TESTS = ("isclose", "isfinite", "isinf", "isnan")
_REMOVAL = re.compile(r"(remove|discard|delete|kill|die|deregister)(_|$)")
_PLACEHOLDER = "__operand__"
_keys = count()


def hook(name: str, *arguments: ast.expr | int | str | bool) -> ast.expr:
    """Return a call of a method of the function's `Activation`."""
    method = ast.Attribute(ast.Name(CALL_VARIABLE, ast.Load()), name, ast.Load())
    nodes = [each if isinstance(each, ast.expr) else ast.Constant(each) for each in arguments]
    call = ast.Call(method, nodes, [])
    located = (each for each in arguments if isinstance(each, ast.expr) and hasattr(each, "lineno"))
    return next((ast.copy_location(call, each) for each in located), call)


class ExpressionRewriter(ast.NodeTransformer):
    """Adds the hooks to the expressions of the statement `site`.

    `new_site(node, keyword)` registers a condition inside it, and returns its index and its site.
    `rewritten` has the names of the file's functions that report their own changes.
    """

    def __init__(
        self,
        site: Site,
        own_name: str | None,
        rewritten: Collection[str],
        new_site: Callable[[ast.expr, str], tuple[int, Site]],
    ) -> None:
        self._site, self._own_name, self._new_site = site, own_name, new_site
        self._rewritten = rewritten
        self.choices: list[Site] = []
        """The condition of each `a if test else b` so far."""
        self._subject: ast.Name | None = None
        self._subject_key = 0

    def condition(self, test: ast.expr, index: int, site: Site) -> ast.expr:
        """Return `test` as an expression that reports its operands and the branch that it takes."""
        bases = (each.value for each in ast.walk(test) if isinstance(each, ast.Attribute))
        names = (each for each in bases if isinstance(each, ast.Name))
        outer = self._subject, self._subject_key
        self._subject = next((each for each in names if each.id != self._own_name), None)
        site.subject = self._subject_key = next(_keys)
        test = self.operands(test, site, _is_logic)
        self._subject, self._subject_key = outer
        return ast.IfExp(test, hook("decide", index, True), hook("decide", index, False))

    def calculation(self, value: ast.expr) -> ast.expr:
        """Return the right side of an assignment as an expression that reports its operands."""
        return self.operands(value, self._site, _is_arithmetic)

    def operands(self, root: ast.expr, site: Site, is_kept: Callable[[ast.AST], bool]) -> ast.expr:
        """Wrap the largest parts of `root` that are not `is_kept`, and fill in `site.template`."""

        def split(node: Any, is_tested: bool) -> tuple[Any, Any]:
            """Return the rewritten node, and the node as it stands in the template."""
            if isinstance(node, list):
                pairs = [split(each, is_tested) for each in node]
                return [each[0] for each in pairs], [each[1] for each in pairs]
            if not isinstance(node, ast.expr) or isinstance(node, ast.Constant):
                return node, node
            if is_tested and isinstance(node, ast.IfExp):
                # Python takes the truth of its parts directly, and of a wrapped result once more.
                return self.visit(node), ast.Name("…")
            if not is_kept(node):
                match node:
                    case ast.Attribute(ast.Name(self._own_name), name):
                        site.own_attributes[len(site.operands)] = name
                site.operands.append(key := next(_keys))
                return hook("value", key, self.visit(node)), ast.Name(_PLACEHOLDER)
            tests = isinstance(node, ast.BoolOp) or isinstance(getattr(node, "op", None), ast.Not)
            parts = {
                n: (v, v) if n == "func" else split(v, tests) for n, v in ast.iter_fields(node)
            }
            rewritten, shown = (type(node)(**{n: v[i] for n, v in parts.items()}) for i in (0, 1))
            return ast.copy_location(rewritten, node), shown

        rewritten, shown = split(root, is_kept is _is_logic)
        text = ast.unparse(shown).replace("{", "{{").replace("}", "}}")
        site.template = text.replace(_PLACEHOLDER, "{}")
        return rewritten  # type: ignore[no-any-return]

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return hook("subject", self._subject_key, node) if node is self._subject else node

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        # A lambda may outlive this call, and can assign nothing.
        return node

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        index, site = self._new_site(node.test, "if")
        self.choices.append(site)
        node.test = self.condition(node.test, index, site)
        node.body, node.orelse = self.visit(node.body), self.visit(node.orelse)
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        node.target, node.iter = self.visit(node.target), self.visit(node.iter)
        node.ifs = [self.condition(test, *self._new_site(test, "if")) for test in node.ifs]
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        node.value = self.visit(node.value)
        if not isinstance(node.ctx, ast.Load):
            self._site.has_effects, self._site.attribute = True, node.attr
            node.value = hook("store", node.value, node.attr)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            self._site.has_effects = True
            node.value = hook("touch", node.value)
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        function = node.func
        match function:
            case ast.Name(name) if name in _PURE_FUNCTIONS or name in self._rewritten:
                return node
            case ast.Attribute(ast.Name(self._own_name), name) if name in self._rewritten:
                return node
        self._site.has_effects = True
        is_removal = isinstance(function, ast.Attribute) and _REMOVAL.match(function.attr)
        name = "remove" if is_removal else "touch"

        def touched(value: ast.expr) -> ast.expr:
            is_place = isinstance(value, ast.Name | ast.Attribute | ast.Subscript)
            return hook(name, value) if is_place else value

        if isinstance(function, ast.Attribute):
            # In `firm.remove(worker)`, the firm is not what is removed.
            function.value = hook("touch" if node.args else name, function.value)
        node.args = list(map(touched, node.args))
        for keyword in node.keywords:
            keyword.value = touched(keyword.value)
        return node

    def _visit_suspension(self, node: ast.Yield | ast.YieldFrom | ast.Await) -> ast.expr:
        node.value = hook("suspend", self.visit(node.value or ast.Constant(None)))
        return hook("resume", node)

    visit_Yield = visit_YieldFrom = visit_Await = _visit_suspension  # noqa: N815


def _is_logic(node: ast.AST) -> bool:
    """Return whether a node is one of a condition's comparisons, or joins them."""
    match node:
        case ast.BoolOp() | ast.Compare() | ast.UnaryOp(ast.Not()):
            return True
        case ast.UnaryOp(ast.USub(), ast.Constant()):
            return True
        case ast.Call(ast.Name(name) | ast.Attribute(ast.Name(), name), arguments):
            return name in _NUMBER_TESTS and not any(isinstance(a, ast.Starred) for a in arguments)
        case ast.BinOp(left, ast.BitAnd() | ast.BitOr(), right):
            return _is_logic(left) or _is_logic(right)
    return False


def _is_arithmetic(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Name(name), arguments, []) if name in _ARITHMETIC_FUNCTIONS:
            return not any(isinstance(each, ast.Starred) for each in arguments)
    return isinstance(node, ast.BinOp | ast.UnaryOp | ast.BoolOp | ast.Compare)
