import io
import random
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from lookalike.errors import UnreadableError
from lookalike.features.poses import Poses
from lookalike.media.mocap import bvh, bvh_syntax, stick_figures
from lookalike.media.mocap.bvh_syntax import parse
from lookalike.media.mocap.joints import body_of
from tests import takes

CLEAN = takes.bvh(takes.dance(0), 0.2)
HEADER = CLEAN.partition("MOTION")[0]
FIRST_FRAME = HEADER.count("\n") + 4
JOINT = "JOINT a { OFFSET 0 1 0\n"


def opened(text):
    return io.BytesIO(text if isinstance(text, bytes) else text.encode())


def read(text):
    return bvh.read(opened(text), Path("take.bvh"))


def positions(text):
    take = parse(opened(text))
    joints, _ = stick_figures.drawn(take)
    return take.positions(take.times(0, take.duration, 30))[:, joints]


def with_line(number, change):
    lines = CLEAN.split("\n")
    lines[number - 1] = change(lines[number - 1])
    return "\n".join(lines)


@pytest.mark.parametrize("order", ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"])
def test_forward_kinematics_agree_with_scipy(order):
    turns = " ".join(f"{axis}rotation" for axis in order)
    text = f"""HIERARCHY ROOT a
        {{ OFFSET 0 0 0 CHANNELS 6 {turns} Zposition Xposition Yposition JOINT b
        {{ OFFSET 1 2 3 CHANNELS 3 {turns} End Site {{ OFFSET 4 5 6 }} }} }}
        MOTION Frames: 1 Frame Time: 0
        10 20 30 90 70 80 40 50 60"""
    first, second = Rotation.from_euler(order, [[10, 20, 30], [40, 50, 60]], degrees=True)
    steps = [(70, 80, 90), first.apply([1, 2, 3]), (first * second).apply([4, 5, 6])]
    assert stick_figures.drawn(parse(opened(text)))[1] == [-1, 0, 1]
    np.testing.assert_allclose(positions(text), [np.cumsum(steps, axis=0)], atol=1e-4)


@pytest.mark.parametrize(("written", "meant"), [("5 6 7", (5, 6, 7)), ("0 0 0", (1, 2, 3))])
def test_position_channels_replace_an_offset_unless_they_are_unused(written, meant):
    text = f"""HIERARCHY ROOT a {{ OFFSET 0 0 0
        JOINT b {{ OFFSET 1 2 3 CHANNELS 3 Xposition Yposition Zposition }} }}
        MOTION Frames: 1 Frame Time: 0.1
        {written}"""
    found = positions(text)[0, 1]
    assert sorted(np.abs(found)) == list(meant)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(" ", "\t").replace("\n", " \n\n") + "\x1a",
        CLEAN.lower(),
        CLEAN.upper().rstrip(),
        CLEAN.replace(".", ","),
        re.sub(r"\s*\{", "{", CLEAN),
        CLEAN.replace("JOINT ", "JOINT rig:Bip01 "),
        CLEAN.replace("JOINT ", "JOINT é:").encode("cp1252"),
        CLEAN.replace("Frames: 6", "Frames:2").replace("Time:", "Time :"),
        CLEAN.replace("Frames: 6", "Frames: 99999999999"),
        takes.bvh(takes.dance(0), 0.2, z_up=True),
    ],
    ids=range(12),
)
def test_a_file_reads_the_same_however_it_was_saved(text):
    np.testing.assert_allclose(positions(text), positions(CLEAN), atol=1e-3)
    assert bvh_syntax.parse(opened(text)).body == bvh_syntax.parse(opened(CLEAN)).body


@pytest.mark.parametrize("z_up", [False, True])
def test_someone_who_lies_down_is_not_stood_up(z_up):
    text = takes.bvh(lambda t: {"Hips": (90, 0, 0), "travel": (0, -80, 0)}, 0.2, z_up=z_up)
    assert np.ptp(positions(text)[..., 1]) < 30


def test_a_file_that_was_cut_short_keeps_its_whole_frames():
    assert read(CLEAN[:-50]).damaged
    assert not read(CLEAN).damaged
    np.testing.assert_allclose(positions(CLEAN[:-50]), positions(CLEAN)[:5], atol=1e-3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: the file ends where HIERARCHY"),
        (b"\x89PNG\r\n", "line 1: expected HIERARCHY"),
        (with_line(4, lambda line: "OFFSET 0 inf 0"), "line 4: expected an offset"),
        (with_line(5, lambda line: "CHANNELS 999999"), "line 5: a joint has 0 to 6"),
        (with_line(5, lambda line: line.replace("Xpos", "Wpos")), "line 5: expected a channel"),
        (with_line(FIRST_FRAME - 1, lambda line: "Frame Time: -1"), "the frame time is -1"),
        (with_line(FIRST_FRAME + 1, lambda line: line + " 1"), f"{FIRST_FRAME + 1}: expected 57"),
        (with_line(FIRST_FRAME, lambda line: "nan" + line[7:]), f"{FIRST_FRAME}: .*'nan'"),
        (HEADER + "MOTION\nFrames: 0\nFrame Time: 0.1\n", "no frame of 57 values"),
        ("HIERARCHY ROOT a { OFFSET 0 0 0\n" + JOINT * 5000, "line 201: joints are nested"),
        ("HIERARCHY ROOT a { OFFSET 0 0 0\n" + (JOINT + "}") * 5000, "line 2001: there are more"),
        ("x" * 600_000, "line 1: it is longer"),
        (
            "HIERARCHY ROOT a { OFFSET 0 0 0 CHANNELS 1 Xrotation } MOTION Frames: 1 Frame Time: 1"
            + "\n0" * 20_000,
            "line 14402: the take lasts over 4 hours",
        ),
    ],
    ids=range(13),
)
def test_a_refusal_names_its_cause_and_line(text, message):
    with pytest.raises(UnreadableError, match=message):
        read(text)


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.bvh").open("w+b") as file:
        file.truncate(bvh_syntax.MOST_BYTES + 1)
        with pytest.raises(UnreadableError, match="larger than 256 MB"):
            bvh.read(file, tmp_path / "huge.bvh")


def test_a_mangled_file_is_described_or_refused():
    rng, refusals = random.Random(0), []
    odd = ["", "{", "}", "0", "-1", "1e9", "1e-30", "nan", "\n", "\0", "JOINT", "ROOT", "End", "é"]
    for _ in range(200):
        words = re.split(r"(\s+)", CLEAN)
        for _ in range(rng.randint(1, 3)):
            at = 2 * rng.randrange(len(words) // 2)
            words[at : at + rng.choice([1, 1, 1, 41])] = [rng.choice([*odd, *words[::140]])]
        try:
            window = next(read("".join(words)).pieces)
        except UnreadableError as error:
            refusals.append(str(error))
            continue
        assert np.isfinite(Poses().extract([window])).all()
        assert window.picture(16).size == (16, 12)
    assert 50 < len(refusals) < 190
    assert all(re.match(r"line \d+: ", refusal) for refusal in refusals)


@pytest.mark.parametrize(
    ("seconds", "spans"), [(0.1, [(0, 0.1)]), (4, [(0, 4)]), (7, [(0, 4), (2, 6), (4, 7)])]
)
def test_windows_overlap_and_cover_the_take(seconds, spans):
    found = [piece.span for piece in read(takes.bvh(seconds=seconds, rate=10)).pieces]
    np.testing.assert_allclose(found, spans)


def test_a_stretch_is_sampled_at_the_rate_asked_for():
    take = parse(opened(takes.bvh(takes.walk, 2, rate=24)))
    found = take.positions(take.times(0.5, 1.5, 10))
    np.testing.assert_allclose(found[:, 0, 2], 120 * np.arange(0.5, 1.5, 0.1), atol=0.01)


def test_a_picture_shows_the_pose():
    def height(movement):
        image = next(read(takes.bvh(movement, 1)).pieces).picture(128).image
        return np.ptp(np.nonzero(np.asarray(image.convert("L")) < 170)[0])

    assert height(takes.walk) > 1.5 * height(lambda t: {"Hips": (90, 0, 0), "travel": (0, -80, 0)})


# An arm from the chest, and a leg from the pelvis. A star marks the three joints of the limb.
RIGS = {
    "mixamo": ("m:{Side}Shoulder,*m:{Side}Arm,*m:{Side}ForeArm,*m:{Side}Hand,m:{Side}HandIndex1",
               "*m:{Side}UpLeg,*m:{Side}Leg,*m:{Side}Foot,m:{Side}ToeBase"),
    "cmu": ("{Side}Shoulder,*{Side}Arm,*{Side}ForeArm,*{Side}Hand,{Side}FingerBase",
            "{S}HipJoint,*{Side}UpLeg,*{Side}Leg,*{Side}Foot"),
    "acclaim": ("{s}clavicle,*{s}humerus,*{s}radius,*{s}wrist,{s}hand",
                "{s}hipjoint,*{s}femur,*{s}tibia,*{s}foot"),
    "biovision": ("{Side}Collar,*{Side}Shoulder,*{Side}Elbow,*{Side}Wrist",
                  "*{Side}Hip,*{Side}Knee,*{Side}Ankle"),
    "biped": ("Bip01 {S} Clavicle,*Bip01 {S} UpperArm,*Bip01 {S} Forearm,*Bip01 {S} Hand",
              "*Bip01 {S} Thigh,*Bip01 {S} Calf,*Bip01 {S} Foot"),
    "bandai": ("Shoulder_{S},*UpperArm_{S},*LowerArm_{S},*Hand_{S}",
               "*UpperLeg_{S},*LowerLeg_{S},*Foot_{S},Toes_{S}"),
    "unreal": ("clavicle_{s},*upperarm_{s},*lowerarm_{s},*hand_{s}",
               "*thigh_{s},*calf_{s},*foot_{s},ball_{s}"),
    "rigify": ("*DEF-upper_arm.{S},DEF-upper_arm.{S}.001,*DEF-forearm.{S},DEF-forearm.{S}.001,"
               "*DEF-hand.{S}", "*DEF-thigh.{S},DEF-thigh.{S}.001,*DEF-shin.{S},*DEF-foot.{S}"),
    "smpl": ("{side}_collar,*{side}_shoulder,*{side}_elbow,*{side}_wrist,{side}_hand",
             "*{side}_hip,*{side}_knee,*{side}_ankle,{side}_foot"),
    "daz": ("{s}Collar,*{s}ShldrBend,{s}ShldrTwist,*{s}ForearmBend,{s}ForearmTwist,*{s}Hand",
            "*{s}ThighBend,{s}ThighTwist,*{s}Shin,*{s}Foot"),
}  # fmt: skip


@pytest.mark.parametrize("rig", RIGS)
def test_the_body_is_found_in_common_rigs(rig):
    names = ["pelvis", "ik_hand_l", "chest", "spine.006" if rig == "rigify" else "Head"]
    parents, limbs = [-1, 0, 0, 2], []
    for chain, base in zip(RIGS[rig], (2, 0), strict=True):
        for side in ("Left", "Right"):
            own = chain.format(Side=side, side=side.lower(), S=side[0], s=side[0].lower())
            joints = dict(enumerate(own.split(","), len(names)))
            limbs.append(tuple(joint for joint, name in joints.items() if name[0] == "*"))
            names += [name.lstrip("*") for name in joints.values()]
            parents += [base, *list(joints)[:-1]]
    assert body_of(names, parents) == (3, tuple(limbs[:2]), tuple(limbs[2:]))
    assert body_of([re.sub("(?i)hand|wrist", "paw", name) for name in names], parents) is None
