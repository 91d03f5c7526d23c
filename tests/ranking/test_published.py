import pytest

import salmark


def test_a_table_in_a_regional_encoding(tmp_path):
    path = tmp_path / "papers.csv"
    path.write_bytes("model,f,remark\nA,0.8,很好\nB,0.7,\n".encode("gbk"))
    assert "A" in str(salmark.scorecard(published=path))
    path.write_bytes("model,f\n风景,0.8\nB,0.7\n".encode("gbk"))
    with pytest.raises(salmark.SalmarkError, match="encoding="):
        salmark.scorecard(published=path)
    assert "风景" in str(salmark.scorecard(published=path, encoding="gbk"))


def test_numbers_are_read_as_papers_print_them(tmp_path):
    path = tmp_path / "papers.csv"
    path.write_text("方法;f;ms\nA;.8±0.01;12\nB;70%;1,5\n", encoding="utf-8")
    card = salmark.scorecard(published=path)
    assert sorted(card.table().select("model", "f", "milliseconds").rows()) == [("A", 0.8, 12), ("B", 0.7, 1.5)]
    with pytest.raises(salmark.SalmarkError, match="published numbers alone"):
        salmark.merge(card, quoted=path)
    for cell in ("-0.8", "good"):
        path.write_text(f"model,f\nA,{cell}\n")
        with pytest.raises(salmark.SalmarkError, match=f"row 2: f is '{cell}'"):
            salmark.scorecard(published=path)
