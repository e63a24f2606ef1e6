# mypy: disable-error-code="misc, untyped-decorator"
"""`sample._replace(reward=0.0)` in compiled code. Each field keeps its type."""

from inspect import Parameter, Signature
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing import templates
from numba.extending import lower_builtin

_KEPT = types.Omitted(None)


class _Replace(templates.AbstractTemplate):
    key = (types.BaseNamedTuple, "_replace")

    def generic(self, kinds: Any, keywords: Any) -> Any:
        fields = dict(zip(self.this.fields, self.this, strict=True))
        if kinds or not all(
            name in fields and self._fits(kind, fields[name]) for name, kind in keywords.items()
        ):
            return None
        wanted = [kind if name in keywords else _KEPT for name, kind in fields.items()]
        names = [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=None) for name in fields]
        signature = templates.signature(self.this, *wanted, recvr=self.this)
        return signature.replace(pysig=Signature(names))

    def _fits(self, given: Any, wanted: Any) -> bool:
        return self.context.can_convert(given, wanted) is not None


@templates.infer_getattr
class _Attribute(templates.AttributeTemplate):
    key = types.BaseNamedTuple

    def resolve__replace(self, kind: Any) -> Any:
        return types.BoundFunction(_Replace, kind)


@lower_builtin(_Replace.key, types.VarArg(types.Any))
def _lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    fields = zip(
        signature.args[1:], cgutils.unpack_tuple(builder, values[0]), values[1:], strict=True
    )
    chosen = [old if kind == _KEPT else new for kind, old, new in fields]
    return context.make_tuple(builder, signature.return_type, chosen)
