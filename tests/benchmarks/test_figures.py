from benchmarks.figures import Figure, table


def test_a_ratio_is_of_medians_and_its_spread_of_the_extremes():
    figure = Figure("row", "Work", [1, 2, 4], peer="them", theirs=[8, 12], target=6)
    assert (figure.ratio, figure.spread, figure.is_met) == (5, (2, 12), False)
    assert table([figure]).splitlines()[2].split(" | ")[1:] == [
        "2.0 s (1.00-4.0, n=3)",
        "them  ",
        "10.0 s (8.0-12.0, n=2)",
        "5.0x (2.0-12.0)",
        "6x: MISSED |",
    ]


def test_without_a_peer_the_target_is_a_ceiling():
    assert Figure("row", "Work", [0.1], target=0.2).is_met
    assert Figure("row", "Work", [0.3], target=0.2).is_met is False
    assert Figure("row", "Work", [0.3]).is_met is None
