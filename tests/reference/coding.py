"""A twin of the arithmetic coder, on lists of bits."""

from __future__ import annotations

from collections.abc import Iterator

from pytreerae.arrays import Array

_TOTAL, _RARE = 1 << 16, 0x110000
_QUARTER, _HALF = 1 << 30, 1 << 31


def compress(tables: dict[str, Array], state: int, text: str) -> bytes:
    low, high, undecided, bits = 0, 4 * _QUARTER - 1, 0, []
    for begin, end in _intervals(tables, state, text):
        width = high - low + 1
        low, high = low + width * begin // _TOTAL, low + width * end // _TOTAL - 1
        while True:
            if high < _HALF or low >= _HALF:
                bit = int(low >= _HALF)
                bits, undecided, taken = [*bits, bit, *[1 - bit] * undecided], 0, bit * _HALF
            elif low >= _QUARTER and high < 3 * _QUARTER:
                undecided, taken = undecided + 1, _QUARTER
            else:
                break
            low, high = 2 * (low - taken), 2 * (high - taken) + 1
    bit = int(low >= _QUARTER)
    bits += [bit, *[1 - bit] * (undecided + 1)]
    bits += [0] * (-len(bits) % 8)
    return int("".join(map(str, bits)), 2).to_bytes(len(bits) // 8, "big")


def _intervals(tables: dict[str, Array], state: int, text: str) -> Iterator[tuple[int, int]]:
    def edges(state: int) -> dict[int, tuple[int, int, int]]:
        span = slice(*tables["starts"][state : state + 2])
        symbols, ends, targets = (tables[n][span].tolist() for n in ("symbols", "ends", "targets"))
        return dict(zip(symbols, zip([0, *ends], ends, targets, strict=False), strict=False))

    last = 0
    for point in map(ord, text):
        symbol = point if point in edges(0) else _RARE
        while symbol not in (leaving := edges(state)):
            yield max((end for _, end, _ in leaving.values()), default=0), _TOTAL
            state = tables["backoffs"][state]
        begin, end, state = leaving[symbol]
        yield begin, end
        if symbol == _RARE:
            if point >> 7 == last >> 7:
                numbers = [(1, 1), (point % 128, 7)]
            else:
                plane = [(1, 1), ((point >> 16) - 1, 4)] if point >> 16 else [(0, 1)]
                numbers = [(0, 1), *plane, (point % 65536, 16)]
            yield from ((n << 16 - bits, n + 1 << 16 - bits) for n, bits in numbers)
            last = point
