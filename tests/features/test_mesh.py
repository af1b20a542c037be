import io

import numpy as np
import pytest
from trimesh import Trimesh

from lookalike import UsageError
from lookalike.descriptors.solid_directions import DIRECTIONS
from lookalike.descriptors.solids import depth_maps, shape_distributions, shape_spectrum
from lookalike.features.mesh import METHODS, Mesh
from lookalike.media import meshes
from lookalike.media.mesh.surface import Surface
from tests import pictures, solids


def surface(mesh):
    return Surface.of(np.array(mesh.vertices), np.array(mesh.faces))


def values(feature, *shapes):
    return feature.extract([meshes.Model(surface(mesh), np.eye(3)[1]) for mesh in shapes])


def spectrum(mesh):
    shares = shape_spectrum(depth_maps(surface(mesh)))
    assert (len(shares), shares.sum()) == (102, pytest.approx(1))
    return shares


def test_the_spectrum_has_each_kind_of_curvature_in_its_place():
    assert spectrum(solids.ball(5))[:5].sum() > 0.8  # caps
    assert spectrum(solids.rod())[22:28].sum() > 0.6  # ridges
    ring = spectrum(solids.ring(0.5))
    assert min(ring[10:25].sum(), ring[26:51].sum()) > 0.15  # its outside, and its saddle
    planar, singular = spectrum(solids.box())[-2:]
    assert planar > 0.6 > 0.25 > singular > 0
    ball = solids.ball(5)
    bowl = spectrum(Trimesh(ball.vertices, ball.faces[ball.triangles_center[:, 2] > 0.5]))
    assert min(bowl[:5].sum(), bowl[95:100].sum()) > 0.3  # a cup from behind


def test_a_balls_distances_follow_their_law():
    radii, chords, _ = shape_distributions(surface(solids.ball()))
    assert radii[10:12].sum() == pytest.approx(1)
    lengths = np.arange(1, 15) / 32 * 3 * 4 / 3  # the mean chord is 4/3
    np.testing.assert_allclose(chords.cumsum()[:14], lengths**2 / 4, atol=0.01)


@pytest.mark.parametrize("method", [*METHODS, Mesh().method])
def test_place_size_rotation_and_triangles_do_not_matter(method):
    feature, chair = Mesh(method), solids.chair()
    changed = solids.soup(solids.moved(chair.subdivide()))
    query, *rows = np.float32(values(feature, changed, chair, solids.table(), solids.box()))
    same, *others = feature.metric(np.array(rows)).distances(query)
    assert same < 0.2 * min(others)


def test_views_are_matched_when_the_axes_change_order():
    feature = Mesh("views")
    tables = values(feature, solids.table(1.02, 1, 1.2), solids.table(1, 1, 0.97), solids.table())
    rows = np.float32(tables)
    views = rows[0, : 13 * 163].reshape(13, 163)
    listed = DIRECTIONS.tolist()
    order = [listed.index(max([z, -x, y], [-z, x, -y])) for x, y, z in listed]
    turned = np.concatenate([views[order].ravel(), rows[0, 13 * 163 :]])
    metric = feature.metric(rows)
    assert not np.allclose(turned, rows[0], atol=0.01)
    np.testing.assert_allclose(metric.distances(turned), metric.distances(rows[0]), atol=1e-4)


def test_a_single_triangle_has_a_value():
    (value,) = values(Mesh(), Trimesh([[0, 0, 0], [1, 0, 0], [0, 2, 0]], [[0, 1, 2]]))
    assert np.isfinite(value).all()
    assert value.any()


def test_identity_survives_formats_and_tells_near_twins_apart(tmp_path):
    feature, chair = Mesh("distributions"), solids.moved(solids.chair())

    def identity(mesh, suffix=".ply"):
        path = solids.save(mesh, tmp_path / f"a{suffix}")
        return feature.identity(feature.extract([meshes.load(io.BytesIO(path.read_bytes()), path)]))

    def changed(vertices):
        return identity(Trimesh(vertices, chair.faces, process=False))

    points = np.array(chair.vertices)
    copies = [identity(solids.soup(chair), suffix) for suffix in solids.SUFFIXES]
    copies += [changed(points.round(4)), changed(points[:, [0, 2, 1]] * (1, -1, 1))]
    assert len(set(copies)) == 1
    nudged = points.copy()
    nudged[0, 0] += 0.002 * chair.scale
    twins = map(changed, (nudged, points * 1.01, points * (-1, 1, 1)))
    assert len({copies[0], *twins}) == 4


def test_an_unknown_method_is_named():
    with pytest.raises(UsageError, match="spectrum, distributions, views"):
        Mesh("views+voxels")


def test_models_share_a_library_with_photos(library, photos, tmp_path):
    for name, mesh in {"chair.glb": solids.chair(), "ring.stl": solids.ring()}.items():
        solids.save(mesh, photos / name)
    pictures.write(photo := photos / "photo.jpg", 0)
    (photos / "main.obj").write_bytes(b"\x64\x86\0\0")
    report = library.index([photos], features=["semantic", "mesh"])
    assert [(s.path.name, "compiler" in s.reason) for s in report.skipped] == [("main.obj", True)]
    example = solids.save(solids.moved(solids.chair(1.3)), tmp_path / "other.off")
    assert pictures.names(library.search(like=[example])) == ["chair.glb", "ring.stl"]
    assert pictures.names(library.search(like=[photo])) == ["photo.jpg"]
    for query in ({"like": [photo]}, {"sketch": photo}, {"text": "a chair"}):
        found = pictures.names(library.search(kind="mesh", **query))
        assert sorted(found) == ["chair.glb", "ring.stl"]
