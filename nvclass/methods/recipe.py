"""Everything that decides how one model is trained. Any of these keys may list alternatives."""

from dataclasses import dataclass, fields
from typing import Any

from nvclass.keys import POSITIVE, Key, choice, either, key, keys_of, list_of
from nvclass.methods import METHODS, load_method
from nvclass.prepare.options import PrepareOptions

PRIORS = either(choice("data", "equal"), list_of(POSITIVE, "a share for each class, such as [0.9, 0.1]"))


# fmt: off
@dataclass(frozen=True)
class Recipe(PrepareOptions):
    method: str = key(
        "Method", choice(*METHODS), "network", "The method. For TYPE=regress the default is polynomial.")
    priors: str | tuple[float, ...] = key(
        "Priors", PRIORS, "data",
        "Class shares expected in use, in the classes' sorted order. lda, qda and mixture put them in "
        "Bayes' rule; the other methods weight their training rows.")
    options: Any = None  # The method's own keys, as an instance of its `Method.options`.
    # fmt: on

    def __post_init__(self) -> None:
        if self.options is None:
            object.__setattr__(self, "options", load_method(self.method).options())

    @classmethod
    def of(cls, method: str = "network", **values: Any) -> "Recipe":
        """From field names, the method's own among them. Other methods' fields are ignored."""
        options = load_method(method).options
        general, own = (
            {field.name: values[field.name] for field in fields(group) if field.name in values}
            for group in (cls, options)
        )
        return cls(method=method, options=options(**own), **general)

    def used(self) -> list[tuple[Key, Any]]:
        """The keys that apply to this recipe, with their values."""
        return [
            (key, getattr(group, field))
            for group in (self, self.options)
            for field, key in keys_of(group)
            if key.applies_to(group)
        ]
