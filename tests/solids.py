"""Small 3D models, and files of them."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation
from trimesh import Trimesh, creation

SUFFIXES = (".obj", ".ply", ".stl", ".off", ".gltf", ".glb")


def box(size=(1, 2, 3), at=(0, 0, 0)) -> Trimesh:
    return creation.box(size).apply_translation(at)


def ball(subdivisions: int = 3) -> Trimesh:
    return creation.icosphere(subdivisions)


def ring(thickness: float = 0.3) -> Trimesh:
    return creation.torus(1, thickness, major_sections=48, minor_sections=24)


def rod(length: float = 5) -> Trimesh:
    return creation.cylinder(radius=0.5, height=length, sections=48)


def table(width: float = 1.6, depth: float = 1, height: float = 0.8) -> Trimesh:
    """In five parts, standing on y = 0."""
    legs = [
        box((0.1, height, 0.1), (x * (width - 0.1) / 2, height / 2, z * (depth - 0.1) / 2))
        for x in (-1, 1)
        for z in (-1, 1)
    ]
    return trimesh.util.concatenate([box((width, 0.1, depth), (0, height, 0)), *legs])


def chair(back: float = 1.1) -> Trimesh:
    rest = box((1, back, 0.1), (0, 0.9 + back / 2, -0.45))
    return trimesh.util.concatenate([table(1, 1, 0.9), rest])


def moved(mesh: Trimesh, seed: int = 0) -> Trimesh:
    """Turned, scaled and shifted at random."""
    random = np.random.default_rng(seed)
    turned = Rotation.from_quat(random.normal(size=4)).apply(np.array(mesh.vertices))
    vertices = turned * random.uniform(0.5, 50) + random.normal(0, 20, 3)
    return Trimesh(vertices, mesh.faces, process=False)


def soup(mesh: Trimesh, seed: int = 0) -> Trimesh:
    """The same triangles, unwelded, shuffled, and wound either way."""
    random = np.random.default_rng(seed)
    corners = random.permutation(np.array(mesh.triangles))
    faces = random.permuted(np.arange(3 * len(corners)).reshape(-1, 3), axis=1)
    return Trimesh(corners.reshape(-1, 3), faces, process=False)


def save(mesh: Trimesh | trimesh.Scene, path: Path) -> Path:
    """In the format of its suffix. A .gltf file holds its buffers, so it is one file too."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".gltf":
        files = trimesh.exchange.gltf.export_gltf(trimesh.Scene(mesh), embed_buffers=True)
        path.write_bytes(files["model.gltf"])
    else:
        mesh.export(path)
    return path
