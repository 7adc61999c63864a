"""What is known about a statement or a condition of the user's code before it runs."""

from dataclasses import dataclass, field


@dataclass(slots=True, eq=False)
class Site:
    """A statement or a condition that rewritten code reports, by its index in `SITES`."""

    path: str
    line: int
    function: str
    code: str
    template: str = ""
    """The expression with `{}` in place of each operand, such as "{} < {}"."""
    operands: list[int] = field(default_factory=list)
    """The keys under which the operands are reported, in the order of the template."""
    subject: int = -1
    """The key of the object, other than `self`, whose attribute a condition reads."""
    own_attributes: dict[int, str] = field(default_factory=dict)
    """The operands that are attributes of `self`, by their place in the template."""
    guards: tuple["Site", ...] = ()
    """The conditions in the same function that decide whether this is reached, outermost first."""
    loops: tuple[int, ...] = ()
    """The lines of the loops that it is inside, in the same function, outermost first."""
    variables: tuple[str, ...] = ()
    """The local variables that it reads."""
    reads_parameter: bool = False
    attribute: str | None = None
    """The attribute that it assigns, if any."""
    has_effects: bool = False
    """Whether it has a call or a store, which may reach code that is not rewritten."""
    is_driver: bool = False
    """Whether it is in the loop that calls the steps, whose conditions explain nothing in them."""
    is_measurement: bool = False
    """Whether it has a framework collect data, whose conditions decide nothing in the model."""
    is_setter: bool = False
    """Whether it is in a property's setter, whose changes belong to the line that assigns."""


SITES: list[Site] = []
