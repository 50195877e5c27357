from wekabridge.reproduction.claims import Claim


def test_claim_passes_under_variant_only_if_true_for_every_corpus():
    all_true, one_true = {"a": True, "b": True}, {"a": True, "b": False}
    claims = [Claim("", outcomes) for outcomes in ({}, {1: all_true}, {1: all_true, 2: one_true}, {1: one_true})]
    assert [claim.status for claim in claims] == ["not tested", "every reading", "some readings", "no reading"]
    assert claims[2].format_pass_count() == "1 of 2"
    assert claims[2].format_corpus_pass_counts() == "a 2 of 2, b 1 of 2"
