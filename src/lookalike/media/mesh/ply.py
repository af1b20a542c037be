"""Binary PLY files whose faces differ in size, as modellers save them. trimesh can't read those."""

import io
import re
import struct

from lookalike.errors import UnreadableError
from lookalike.media.mesh import mesh_limits as limits

NAMES = (
    b"char uchar short ushort int uint float double",
    b"int8 uint8 int16 uint16 int32 uint32 float32 float64",
)
CODES = {
    name: code for names in NAMES for name, code in zip(names.split(), "bBhHiIfd", strict=True)
}
CORNERS = (b"vertex_indices", b"vertex_index")


def triangulated(header: bytes, body: bytes) -> bytes:
    """A file with the same vertices, and only triangles. Vertices must come first, then faces."""
    preamble, vertices, faces, *_ = re.split(rb"(?m)^(?=element\s)", header)
    order = ">" if b"big_endian" in preamble else "<"
    fields = "".join(CODES[kind] for kind in re.findall(rb"(?m)^property\s+(\S+)", vertices))
    start = offset = int(vertices.split()[2]) * struct.calcsize(order + fields)
    properties = [line.split() for line in re.findall(rb"(?m)^property\s+(.*)", faces)]
    limits.check(int(faces.split()[2]) * len(properties), limits.NUMBERS, "values on its faces")
    triangles, count = io.BytesIO(), 0
    try:
        for _ in range(int(faces.split()[2])):
            for *kinds, name in properties:
                length = 1
                if kinds[0] == b"list":
                    (length,) = struct.unpack_from(order + CODES[kinds[1]], body, offset)
                    offset += struct.calcsize(CODES[kinds[1]])
                layout = f"{order}{length}{CODES[kinds[-1]]}"
                if name in CORNERS:
                    limits.check(count := count + max(length - 2, 0), limits.TRIANGLES, "triangles")
                    corners = struct.unpack_from(layout, body, offset)
                    for n in range(1, length - 1):
                        triangles.write(
                            struct.pack(f"{order}B3i", 3, corners[0], *corners[n : n + 2])
                        )
                offset += struct.calcsize(layout)
    except struct.error:
        raise UnreadableError("it is cut short, or its faces are damaged") from None
    ending = b"element face %d\nproperty list uchar int vertex_indices\nend_header\n" % count
    return preamble + vertices + ending + body[:start] + triangles.getvalue()
