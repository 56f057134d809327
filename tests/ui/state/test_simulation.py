from nvexplorer.document.files.systems import load_system


def test_the_old_outcome_is_gone_as_soon_as_another_document_is_open(open_window):
    context, seen = open_window("hgx-a100-4").context, []
    context.workspace.opened.connect(lambda: seen.append(context.simulation.outcome))
    assert context.simulation.outcome
    context.workspace.open(load_system("gh200"))
    assert seen == [None]
