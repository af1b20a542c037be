"""A tag and a concept with one name."""

from PIL import Image

from tests.pictures import save


def test_the_tag_filter_leaves_out_a_concept_of_the_same_name(library, photos):
    reds = [save(Image.new("RGB", (32, 32), (250 - n, 0, 0)), photos / f"r{n}.png") for n in (0, 1)]
    blues = [
        save(Image.new("RGB", (32, 32), (0, 0, 250 - n)), photos / f"b{n}.png") for n in (0, 1)
    ]
    library.index(photos, ["color"])
    library.learn("kept/best", reds, blues)

    def passing(**filters):
        return {hit.path.stem for hit in library.browse(**filters).hits}

    assert passing(tag="kept/best") == {"r0", "r1"}
    library.tag(blues[:1], "Kept/Best")
    assert passing(tag="kept/best") == passing(tag="kept") == {"b0"}
    assert passing(tag="NOT kept/best") == {"r0", "r1", "b1"}
    assert passing(concept="kept/best") == {"r0", "r1", "b0"}
