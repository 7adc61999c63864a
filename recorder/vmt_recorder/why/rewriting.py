"""Rewriting the user's functions, so that they report their statements and conditions."""

import ast
import linecache
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from vmt_recorder.model.credentials import redact_known_formats
from vmt_recorder.scripts.loading import FunctionNode, find_functions
from vmt_recorder.why.expressions import CALL_VARIABLE, ExpressionRewriter, hook
from vmt_recorder.why.sites import SITES, Site

ENTER_FUNCTION = "__vmt_enter__"
"""The name among the builtins that rewritten code calls to get its `Activation`."""

Guards = tuple[Site, ...]
_SCOPES = FunctionNode | ast.ClassDef | ast.Lambda
_JUMPS = ast.Return | ast.Raise | ast.Continue | ast.Break
_PLAIN_STATEMENTS = (
    FunctionNode | ast.ClassDef | ast.Global | ast.Nonlocal | ast.Import | ast.ImportFrom | ast.Pass
)
_READS_LOCALS = ("dir", "eval", "exec", "locals", "vars")
_MAX_CODE_LENGTH = 200


class _File(NamedTuple):
    """The file that is being rewritten. `has_drivers` is for the code that calls the steps."""

    path: str
    function_names: frozenset[str]
    has_drivers: bool


def rewrite_functions(
    tree: ast.Module,
    path: str,
    is_wanted: Callable[[FunctionNode], bool] = bool,
    *,
    are_drivers: bool = False,
) -> None:
    """Rewrite the wanted functions of a file's syntax tree. No line number changes.

    `are_drivers` says that the functions call the model's steps.
    """
    functions = [each for each in find_functions(tree) if not _must_stay_as_it_is(each[0])]
    names = frozenset(function.name for function, _ in functions)
    for function, class_name in functions:
        if is_wanted(function):
            _rewrite_function(function, _File(path, names, are_drivers), class_name is not None)
    ast.fix_missing_locations(tree)


def rewrite_top_level(tree: ast.Module, path: str, is_wanted: Callable[[ast.stmt], bool]) -> None:
    """Rewrite the wanted statements at the top level of a script."""
    rewriter, body = (
        _BodyRewriter(tree, _File(path, frozenset(), True), "the script", None),
        list[ast.stmt](),
    )
    for statement in tree.body:
        if is_wanted(statement):
            enter = ast.Assign([ast.Name(CALL_VARIABLE, ast.Store())], _enter(None, False))
            body += [ast.copy_location(enter, statement), *rewriter.block([statement], ())]
        else:
            body.append(statement)
    tree.body = body
    ast.fix_missing_locations(tree)


def own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """Yield the nodes inside `scope`, but not those inside its functions and classes."""
    for child in ast.iter_child_nodes(scope):
        yield child
        if not isinstance(child, _SCOPES):
            yield from own_nodes(child)


def _must_stay_as_it_is(function: FunctionNode) -> bool:
    """Return whether a function is compiled by Numba or JAX, or would see a new local variable."""
    if any(re.search(r"jit|vectorize", ast.unparse(each)) for each in function.decorator_list):
        return True
    calls = (each for each in own_nodes(function) if isinstance(each, ast.Call))
    names = ((each.func.id, each.args) for each in calls if isinstance(each.func, ast.Name))
    return any(name in _READS_LOCALS and (name[0] == "e" or not args) for name, args in names)


def _enter(first: str | None, is_method: bool) -> ast.expr:
    argument = ast.Constant(None) if first is None else ast.Name(first, ast.Load())
    return ast.Call(ast.Name(ENTER_FUNCTION, ast.Load()), [argument, ast.Constant(is_method)], [])


def _rewrite_function(function: FunctionNode, file: _File, is_method: bool) -> None:
    first = next((each.arg for each in (*function.args.posonlyargs, *function.args.args)), None)
    rewriter = _BodyRewriter(function, file, function.name, first if is_method else None)
    docstring = function.body[: ast.get_docstring(function) is not None]
    body = rewriter.block(function.body[len(docstring) :], ()) or [ast.Pass()]
    item = ast.withitem(_enter(first, is_method), ast.Name(CALL_VARIABLE, ast.Store()))
    function.body = [*docstring, ast.copy_location(ast.With([item], body), function.body[0])]


class _BodyRewriter:
    """Rewrites the statements of one function, whose `self` is called `own_name`."""

    def __init__(self, scope: ast.AST, file: _File, name: str, own_name: str | None) -> None:
        self._file, self._name, self._own_name = file, name, own_name
        nodes, decorators = list(own_nodes(scope)), getattr(scope, "decorator_list", ())
        self._is_setter = name == "__setattr__" or any(
            getattr(each, "attr", None) == "setter" for each in decorators
        )
        arguments = ast.walk(scope.args) if isinstance(scope, FunctionNode) else ()
        self._parameters = {each.arg for each in arguments if isinstance(each, ast.arg)} - {
            own_name
        }
        loops = (each for each in nodes if isinstance(each, ast.For | ast.While))
        self._loops = [(each.lineno, each.end_lineno or each.lineno) for each in loops]
        stores = {n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        simple = stores & set(map(_assigned_variable, nodes))
        declared = (each for each in nodes if isinstance(each, ast.Global | ast.Nonlocal))
        self._globals = {name for each in declared for name in each.names}
        # The latest assignment explains a variable only if nothing else, such as a loop, sets it.
        self._variables = {n.id for n in simple} - {n.id for n in stores - simple} - self._globals
        if isinstance(scope, ast.Module):
            self._globals = {each.id for each in stores}

    def block(self, statements: list[ast.stmt], guards: Guards) -> list[ast.stmt]:
        """Return the statements rewritten. `guards` are the conditions under which they run."""
        rewritten: list[ast.stmt] = []
        for statement in statements:
            if isinstance(statement, _PLAIN_STATEMENTS | ast.Break | ast.Continue):
                rewritten.append(statement)
            elif isinstance(statement, ast.If | ast.While):
                guards += self._rewrite_branches(statement, guards)
                rewritten.append(statement)
            else:
                parts = self._rewrite_statement(statement, guards)
                rewritten += (ast.copy_location(each, statement) for each in parts)
        return rewritten

    def _rewrite_branches(self, node: ast.If | ast.While, guards: Guards) -> Guards:
        """Rewrite an `if` or a `while`. Return its conditions that lead to an early exit."""
        is_exit = isinstance(node, ast.If) and isinstance(node.body[-1], _JUMPS)
        exits: Guards = ()
        if isinstance(node, ast.If) and isinstance(node.body[0], ast.Raise) and not node.orelse:
            # A check of the model's sanity decides nothing in a step that was recorded.
            node.body = self.block(node.body, guards)
            return ()
        if not isinstance(node.test, ast.Constant):
            is_elif = linecache.getline(self._file.path, node.lineno).lstrip().startswith("elif")
            keyword = "while" if isinstance(node, ast.While) else "elif" if is_elif else "if"
            index, site = self._new_site(node.test, keyword, guards)
            test: Any = self._expressions(site).condition(node.test, index, site)
            test.test = ast.BoolOp(ast.Or(), [hook("line", index), test.test])
            node.test = ast.copy_location(test, node.test)
            guards, exits = (*guards, site), (site,)
        node.body = self.block(node.body, guards)
        if is_exit and len(node.orelse) == 1 and isinstance(node.orelse[0], ast.If):
            return exits + self._rewrite_branches(node.orelse[0], guards)
        node.orelse = self.block(node.orelse, guards)
        return exits if is_exit else ()

    def _rewrite_statement(self, node: Any, guards: Guards) -> Iterator[ast.stmt]:
        """Yield any other statement, with the hooks that come before and after it."""
        header = getattr(node, "iter", None) or getattr(node, "subject", None)
        index, site = self._new_site(header or node, "for" if header else "", guards)
        expressions, variable = self._expressions(site), _assigned_variable(node)
        is_choice = isinstance(getattr(node, "value", None), ast.IfExp)
        yield ast.Expr(hook("line", index))
        if variable is not None and variable.id in self._globals:
            yield ast.Expr(hook("store_global"))
        elif variable is not None and isinstance(node, ast.AugAssign):
            # `+=` changes a list or an array in place.
            yield ast.Expr(hook("touch", ast.Name(variable.id, ast.Load())))
        for name, value in ast.iter_fields(node):
            setattr(node, name, self._rewrite_field(node, name, value, expressions, guards))
        if isinstance(node, ast.For) and getattr(node.target, "id", None) in self._globals:
            # The loop's own line then assigns its variable.
            node.body += [ast.Expr(hook("line", index)), ast.Expr(hook("store_global"))]
        site.guards += tuple(expressions.choices[:is_choice])
        yield node
        if variable is not None and variable.id in self._variables:
            yield ast.Expr(hook("assign", index, variable.id, ast.Name(variable.id, ast.Load())))

    def _rewrite_field(
        self, node: ast.stmt, name: str, value: Any, expressions: ExpressionRewriter, guards: Guards
    ) -> Any:
        if name in ("body", "orelse", "finalbody"):
            return self.block(value, guards)
        if name in ("handlers", "cases"):
            for each in value:
                self._rewrite_case(each, guards)
            return value
        if name == "value" and value is not None and not isinstance(node, ast.Expr):
            calculation = expressions.calculation(value)
            return hook("result", calculation) if isinstance(node, ast.Return) else calculation
        if isinstance(value, list):
            return [expressions.visit(each) for each in value]
        is_evaluated = isinstance(value, ast.expr) and name not in ("annotation", "name")
        return expressions.visit(value) if is_evaluated else value

    def _rewrite_case(self, case: ast.ExceptHandler | ast.match_case, guards: Guards) -> None:
        """Rewrite an `except` or a `case`, which counts as a condition once it is entered."""
        if isinstance(case, ast.match_case):
            index, site = self._new_site(case.pattern, "case", guards)
        else:
            index, site = self._new_site(case, "", guards)
        hooks = hook("line", index), hook("decide", index, True)
        entered = [ast.copy_location(ast.Expr(each), case.body[0]) for each in hooks]
        case.body = [*entered, *self.block(case.body, (*guards, site))]

    def _expressions(self, site: Site) -> ExpressionRewriter:
        return ExpressionRewriter(
            site,
            self._own_name,
            self._file.function_names,
            lambda node, keyword: self._new_site(node, keyword, site.guards),
        )

    def _new_site(self, node: Any, keyword: str, guards: Guards) -> tuple[int, Site]:
        """Register a statement, or the expression after a `keyword`, and return its index too."""
        is_compound = hasattr(node, "body") and not isinstance(node, ast.expr)
        read = () if is_compound else [n.id for n in ast.walk(node) if isinstance(n, ast.Name)]
        variables = tuple(dict.fromkeys(name for name in read if name in self._variables))
        code = redact_known_formats(self._source_of(node, keyword))[:_MAX_CODE_LENGTH]
        site = Site(
            self._file.path, node.lineno, self._name, code, guards=guards, variables=variables
        )
        site.reads_parameter = not self._parameters.isdisjoint(read)
        site.loops = tuple(first for first, last in self._loops if first <= node.lineno <= last)
        site.is_setter, site.is_driver = self._is_setter, self._file.has_drivers
        site.is_measurement = "collector.collect(" in code.casefold()
        SITES.append(site)
        return len(SITES) - 1, site

    def _source_of(self, node: Any, keyword: str) -> str:
        """Return a node's code on one line, as it was typed if it fits, and without any body."""
        line = linecache.getline(self._file.path, node.lineno)
        if keyword == "for" or (hasattr(node, "body") and not isinstance(node, ast.expr)):
            return line.partition("#")[0].strip().removesuffix(":")
        is_one_line = line and node.end_lineno == node.lineno
        typed = line.encode()[node.col_offset : node.end_col_offset].decode(errors="replace")
        return f"{keyword} {typed if is_one_line else ast.unparse(node)}".strip()


def _assigned_variable(node: ast.AST) -> ast.Name | None:
    """Return the target of a statement that gives a value to one variable, or else None."""
    match node:
        case ast.Assign([ast.Name() as target]) | ast.AugAssign(ast.Name() as target):
            return target
        case ast.AnnAssign(ast.Name() as target, _, ast.expr()):
            return target
    return None
