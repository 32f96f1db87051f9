"""A row of single-precision numbers that numba treats as one, so that scalar code runs in SIMD.

`Lanes` becomes an LLVM vector: 16 wide with AVX-512 and otherwise 8, since more would overflow the
registers. No lane ever affects another. Everything here can only be called from compiled code.
"""

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast, get_type_hints

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, config, types
from numba.core.codegen import get_host_cpu_features
from numba.core.datamodel.models import PrimitiveModel, RecordModel
from numba.core.typeconv.castgraph import Conversion
from numba.extending import intrinsic, lower_builtin, lower_cast, register_model, type_callable
from numpy.typing import NDArray

WIDTH = 16 if "+avx512f" in (vars(config)["CPU_FEATURES"] or get_host_cpu_features()) else 8
_BYTES = 64  # a cache line
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(1), WIDTH)
_FLAGS = ("contract",)

Function = TypeVar("Function", bound=Callable[..., Any])
Layout = TypeVar("Layout")


class Mask:
    """The outcome of a comparison in each lane."""

    if TYPE_CHECKING:

        def __and__(self, other: "Mask") -> "Mask": ...
        def __or__(self, other: "Mask") -> "Mask": ...


class Lanes:
    """A number for each of `WIDTH` individuals. Plain numbers mix in as the same value in every lane."""

    if TYPE_CHECKING:

        def __add__(self, other: "Lanes | float") -> "Lanes": ...
        def __lt__(self, other: "Lanes | float") -> Mask: ...

        __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = __add__
        __gt__ = __lt__


class _VectorType(types.Type):
    def __init__(self, name: str, llvm_type: Any) -> None:
        super().__init__(name)
        self.bits = llvm_type.element == ir.IntType(1)

    def can_convert_from(self, typing_context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.Number) and not self.bits else None


_lanes, _mask = _VectorType("Lanes", _FLOATS), _VectorType("Mask", _BITS)
register_model(_VectorType)(
    lambda manager, kind: PrimitiveModel(manager, kind, _BITS if kind.bits else _FLOATS)
)


class _LaneRecord(types.Record):
    """A record with Lanes among its fields, which numpy has no name for."""

    @property
    def dtype(self) -> np.dtype[np.void]:
        return np.dtype((np.void, self.size))


register_model(_LaneRecord)(RecordModel)


def _broadcast(context: Any, builder: Any, source: Any, _: Any, value: Any) -> Any:
    single = context.cast(builder, value, source, types.float32)
    first = builder.insert_element(_FLOATS(None), single, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


lower_cast(types.Number, _VectorType)(_broadcast)


def _define(function: Any, operands: tuple[Any, ...], result: Any, emit: Callable[..., Any]) -> None:
    """Teach numba `function`, as the instructions that `emit(builder, *operands)` writes."""

    def accepts(given: Any, wanted: Any) -> bool:
        return bool(given == wanted or (wanted == _lanes and isinstance(given, types.Number)))

    def typer(first: Any, second: Any = None, third: Any = None) -> Any:
        given = [kind for kind in (first, second, third) if kind is not None]
        is_ours = function is spread or any(isinstance(kind, _VectorType) for kind in given)
        return result(*operands) if is_ours and all(map(accepts, given, operands)) else None

    typers = (lambda a: typer(a), lambda a, b: typer(a, b), lambda a, b, c: typer(a, b, c))
    type_callable(function)(lambda context: typers[len(operands) - 1])
    lower_builtin(function, *operands)(lambda context, builder, signature, values: emit(builder, *values))


def spread(value: float) -> Lanes:
    """The same value in every lane."""
    raise NotImplementedError


def where(mask: Mask, chosen: Lanes | float, otherwise: Lanes | float) -> Lanes:
    raise NotImplementedError


def any_lane(mask: Mask) -> bool:
    raise NotImplementedError


def sqrt(value: Lanes) -> Lanes:
    raise NotImplementedError


def _emit_sqrt(builder: Any, value: Any) -> Any:
    signature = ir.FunctionType(_FLOATS, [_FLOATS])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, f"llvm.sqrt.v{WIDTH}f32"), [value]
    )


def _emit_any(builder: Any, mask: Any) -> Any:
    return builder.icmp_unsigned("!=", builder.bitcast(mask, ir.IntType(WIDTH)), ir.IntType(WIDTH)(0))


_pair = (_lanes, _lanes)
_define(operator.add, _pair, _lanes, lambda builder, a, b: builder.fadd(a, b, flags=_FLAGS))
_define(operator.sub, _pair, _lanes, lambda builder, a, b: builder.fsub(a, b, flags=_FLAGS))
_define(operator.mul, _pair, _lanes, lambda builder, a, b: builder.fmul(a, b, flags=_FLAGS))
_define(operator.truediv, _pair, _lanes, lambda builder, a, b: builder.fdiv(a, b, flags=_FLAGS))
_define(operator.lt, _pair, _mask, lambda builder, a, b: builder.fcmp_ordered("<", a, b))
_define(operator.gt, _pair, _mask, lambda builder, a, b: builder.fcmp_ordered(">", a, b))
_define(operator.and_, (_mask, _mask), _mask, lambda builder, a, b: builder.and_(a, b))
_define(operator.or_, (_mask, _mask), _mask, lambda builder, a, b: builder.or_(a, b))
_define(spread, (_lanes,), _lanes, lambda builder, value: value)
_define(where, (_mask, *_pair), _lanes, lambda builder, mask, a, b: builder.select(mask, a, b))
_define(any_lane, (_mask,), types.boolean, _emit_any)
_define(sqrt, (_lanes,), _lanes, _emit_sqrt)


def _compiled(function: Function, **options: Any) -> Function:
    # Without numba's runtime there is no reference counting, which the inner loop could not afford.
    options |= {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


def inlined(function: Function) -> Function:
    """Compile a small function into its callers."""
    return _compiled(function, forceinline=True, no_cpython_wrapper=True)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, from any thread, and cache it on disk."""
    return _compiled(function, cache=True, nogil=True)


def record_dtype(layout: type) -> np.dtype[np.void]:
    """The numpy form of a class whose fields are `Lanes`, `float` or `bool`. Lanes must come first."""
    formats = {Lanes: (np.float32, WIDTH), float: np.float32, bool: np.bool_}
    fields = get_type_hints(layout)
    packed = np.dtype([(name, formats[kind]) for name, kind in fields.items()])
    # An odd number of cache lines spreads the records over all sets of the cache.
    lines = -(-packed.itemsize // _BYTES) | 1
    return np.dtype(
        {"names": list(fields), "formats": [packed[name] for name in fields], "itemsize": lines * _BYTES}
    )


def zeroed_records(layout: np.dtype[np.void], *shape: int) -> NDArray[np.void]:
    """Records that start on cache lines, as the vector loads require."""
    size = int(np.prod(shape)) * layout.itemsize
    memory = np.zeros(size + _BYTES, np.uint8)
    skip = -memory.ctypes.data % _BYTES
    return memory[skip : skip + size].view(layout).reshape(shape)


def record_reader(layout: type[Layout]) -> Callable[[NDArray[np.void], int], Layout]:
    """A compiled `read(records, flat index)` whose result has the fields of `layout`, to get and to set."""
    dtype = record_dtype(layout)
    kinds = {Lanes: _lanes, float: types.float32, bool: types.boolean}
    offsets = cast(Any, dtype.fields)
    fields: list[Any] = [
        (name, {"type": kinds[kind], "offset": offsets[name][1]})
        for name, kind in get_type_hints(layout).items()
    ]
    record = _LaneRecord(fields, dtype.itemsize, aligned=True)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = context.make_array(signature.args[0])(context, builder, values[0]).data
        return builder.gep(builder.bitcast(first, context.get_value_type(record)), [values[1]])

    def read(typing_context: Any, records: Any, index: Any) -> Any:
        return record(records, types.intp), emit

    return cast(Callable[[NDArray[np.void], int], Layout], intrinsic(read))
