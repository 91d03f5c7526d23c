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
