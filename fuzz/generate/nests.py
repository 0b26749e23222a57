"""Inner loops as features, and whole nests over matrices."""

from fuzz.generate import memory
from fuzz.generate.scope import Feature, Header, Scope, binary, cast, compare, const, increase, select
from fuzz.model import POSITION, SMALL, U8, U32, Assign, Block, Break, Expr, If, Load, Loop, Var

# The longest side of a matrix. The probe rejects nests that run much longer.
MAX_SIDE = 70


def _inner_counter(scope: Scope) -> Var:
    return Var(scope.counter.type, f"j{len(scope.variables)}")


def inner_sum(scope: Scope) -> Block:
    """A filter or a matrix product, whose inner loop is uniform, triangular or as long as the data says."""
    if scope.depth > 1:
        return memory.store(scope)
    type_, i, j = scope.any_type(), scope.counter, _inner_counter(scope)
    total = scope.variable(const(type_, 0))
    ends = {cast(i.type, SMALL): 6.0, const(i.type, 37): 0.7, i: 1.5, binary("sub", scope.n, i): 0.5}
    end = scope.weighted(ends) if scope.chance(0.8) else cast(i.type, binary("and", scope.load(U8), 7))
    column, row = scope.offset(scope.scaled(j, scope.n), i), scope.offset(scope.scaled(i, SMALL), j)
    term = scope.load(type_, scope.pick(scope.offset(i, j), scope.offset(i, j), column, row, j))
    step = scope.pick(
        increase(total, term),
        increase(total, binary("mul", term, scope.load(type_, j))),
        Assign(total, binary("add", binary("mul", total, scope.leaf(type_)), term)),
    )
    body: Block = (If(compare(">", term, 50), (step,)),) if scope.chance(0.2) else (step,)
    if scope.chance(0.15):
        body += (scope.output(total, column),)
    inner = Loop(j, 0, end, body, style=scope.weighted({"plain": 5, "reversed": 1, "inclusive": 1}))
    return (Assign(total, scope.invariant(type_)), inner, scope.output(total))


def inner_columns(scope: Scope) -> Block:
    """Each column of a matrix carries a dependence down its rows."""
    if scope.depth > 1:
        return memory.store(scope)
    i, j, matrix = scope.counter, _inner_counter(scope), scope.array(scope.any_type())
    width = scope.pick(scope.n, const(i.type, 320), cast(i.type, POSITION))
    skew = scope.weighted({0: 6, 1: 1, 4: 1})
    above = scope.element(matrix, scope.offset(scope.offset(scope.scaled(j, width), i), skew))
    below = scope.element(matrix, scope.offset(scope.scaled(scope.offset(j, 1), width), i))
    step = scope.write(below, binary("add", above, scope.value(above.type, 0)))
    return (Loop(j, 0, scope.pick(cast(i.type, SMALL), cast(i.type, SMALL), binary("and", i, 15)), (step,)),)


def inner_triangle(scope: Scope) -> Block:
    """Each column starts at the diagonal."""
    if scope.depth > 1:
        return memory.store(scope)
    type_, i, j = scope.any_type(), scope.counter, _inner_counter(scope)
    place = scope.offset(scope.scaled(scope.offset(j, i), scope.pick(scope.n, const(i.type, 64))), i)
    total = scope.variable(const(type_, 0))
    body: Block = (increase(total, scope.load(type_, place)),)
    if scope.chance(0.6):
        body += (scope.output(total, place),)
    end = scope.pick(binary("sub", scope.n, i), binary("sub", scope.n, i), cast(i.type, SMALL))
    return (Assign(total, const(type_, 0)), Loop(j, 0, end, body), scope.output(total))


def inner_iteration(scope: Scope) -> Block:
    """Each element iterates until it converges."""
    if scope.depth > 1:
        return memory.store(scope)
    type_, j = scope.any_type(), Var(U32, f"j{len(scope.variables)}")
    state, steps = scope.variable(const(type_, 0)), scope.variable(const(U32, 0))
    if type_.is_float:
        done, following = compare("<", state, 3), binary("add", binary("mul", state, 0.5), 0.375)
    else:
        halved, odd = binary("shr", state, 1), compare("!=", binary("and", state, 1), 0)
        done = compare("<=", state, 1)
        following = scope.pick(halved, binary("and", state, binary("sub", state, 1)))
        following = binary("sub", following, select(odd, const(type_, 1), 0)) if scope.chance(0.3) else following
    end = scope.pick(cast(U32, SMALL), const(U32, 20), const(U32, 20), None)
    inner = Loop(j, 0, end, (If(done, (Break(j.name),)), Assign(state, following), increase(steps)))
    start = (Assign(state, scope.value(type_)), Assign(steps, const(U32, 0)))
    return (*start, inner, scope.output(scope.pick(state, steps, steps)))


class _Grid:
    """Statements at each level of a nest, with dependences along rows, columns and diagonals."""

    def __init__(self, scope: Scope) -> None:
        self.scope, self.type, index_type = scope, scope.any_type(), scope.counter.type
        self.levels = scope.pick(2, 2, 2, 3)
        self.side = scope.pick(*[binary("rem", scope.n, MAX_SIDE)] * 3, const(index_type, scope.pick(16, 24, 37)))
        # A row may be shorter than the loops that run along it.
        widths = [const(index_type, MAX_SIDE + 2), binary("add", self.side, 2)] * 2
        self.width = scope.pick(*widths, self.side, binary("rem", cast(index_type, POSITION), MAX_SIDE))
        self.matrices = [scope.array(self.type) for _ in range(scope.pick(1, 2, 2, 3))]
        self.vectors = [scope.array(self.type) for _ in range(scope.pick(1, 2))]
        self.by_columns = scope.chance(0.7)
        self.total = scope.result(scope.invariant(self.type))

    def place(self, subscripts: list[Expr]) -> Load:
        scope = self.scope

        def near(subscript: Expr) -> Expr:
            return scope.offset(subscript, scope.pick(0, 0, 0, 0, 1, 1, 2))

        if scope.chance(0.2 if len(subscripts) > 1 else 0.75):
            return scope.element(scope.pick(*self.vectors), near(scope.pick(*subscripts)))
        pair = subscripts[-2:] if scope.chance(0.7) else [subscripts[0], subscripts[-1]]
        outer, inner = pair if len(subscripts) > 1 else (pair[0], scope.pick(pair[0], const(pair[0].type, 0)))
        row, column = (inner, outer) if self.by_columns != scope.chance(0.12) else (outer, inner)
        return scope.element(
            scope.pick(*self.matrices), scope.offset(scope.scaled(near(row), self.width), near(column))
        )

    def statements(self, subscripts: list[Expr], count: int) -> Block:
        scope, block = self.scope, []
        for _ in range(count):
            target, source = self.place(subscripts), cast(self.type, self.place(subscripts))
            other = scope.pick(target, self.place(subscripts), scope.invariant(self.type))
            value = binary(scope.pick("add", "add", "sub", "mul"), source, other)
            sums = [increase(self.total, value), scope.write(target, self.total), Assign(self.total, source)]
            step = scope.pick(*sums) if scope.chance(0.3) else scope.write(target, value)
            block.append(If(compare(">", self.place(subscripts), 50), (step,)) if scope.chance(0.1) else step)
        return tuple(block)

    def loop(self, outer: list[Expr]) -> Loop:
        scope = self.scope
        counter = Var(scope.counter.type, f"k{len(outer)}") if outer else scope.counter
        subscript: Expr = counter
        end = cast(counter.type, SMALL) if len(outer) == 2 or (outer and scope.chance(0.3)) else self.side
        if outer and scope.chance(0.25):
            # Up to the diagonal, or from it.
            upper = (scope.offset(counter, outer[-1]), binary("sub", self.side, binary("min", outer[-1], self.side)))
            subscript, end = scope.pick((counter, outer[-1]), upper)
        subscripts = [*outer, subscript]
        if len(subscripts) == self.levels:
            body = self.statements(subscripts, scope.pick(1, 1, 2, 2, 3))
            if scope.chance(0.1):
                way_out = scope.pick((Break(counter.name),), (Break(counter.name),), scope.leave())
                body = (If(scope.outlier(self.place(subscripts)), way_out), *body)
        else:
            body = tuple(self.loop(subscripts) for _ in range(scope.pick(1, 1, 1, 1, 2)))
            body = (If(compare(">", self.place(subscripts), 45), body),) if scope.chance(0.15) else body
            before, after = (self.statements(subscripts, scope.pick(0, 0, 0, 1, 1, 2)) for _ in range(2))
            body = before + body + after
        return Loop(counter, scope.pick(0, 0, 1), end, body, style=scope.weighted({"plain": 8, "reversed": 1}))


def grid(scope: Scope) -> Loop:
    return _Grid(scope).loop([])


def skipping_filter(scope: Scope) -> Loop:
    """A filter as an iterator spells it: an inner loop skips elements, and the outer one uses the one it stopped at."""
    type_, j = scope.any_type(), _inner_counter(scope)
    at, kept = scope.result(const(j.type, 0)), scope.result(const(j.type, 0))
    element = scope.variable(const(type_, 0))
    wanted = scope.pick(compare(">", element, scope.pick(35, 64, 90)), scope.outlier(element))
    next_element = (
        If(compare(scope.pick("==", ">="), at, scope.n), (Break(scope.counter.name),)),
        Assign(element, scope.load(type_, at)),
        increase(at),
    )
    # An inner loop may also count what it skips, over the whole run or since the last element that was kept.
    skipped = scope.result(const(U32, 0))
    tally: Block = (increase(skipped),) if scope.chance(0.2) else ()
    restart: Block = (Assign(skipped, const(U32, 0)),) if scope.chance(0.3) else ()
    search = Loop(j, 0, None, (*next_element, If(wanted, (Break(j.name),)), *tally))
    uses: list[Block] = [
        (scope.output(scope.pick(element, element, at), kept),),
        (increase(scope.result(scope.invariant(type_)), element),),
    ]
    limit: Block = (If(compare("==", kept, POSITION), scope.leave()),) if scope.chance(0.3) else ()
    return Loop(scope.counter, 0, None, (*restart, search, *limit, *scope.pick(*uses), increase(kept)))


FEATURES: dict[Feature, float] = {
    inner_sum: 4,
    inner_columns: 1.5,
    inner_triangle: 1.5,
    inner_iteration: 2,
}
LOOPS: dict[Header, float] = {grid: 12, skipping_filter: 3}
