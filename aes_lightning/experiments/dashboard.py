"""The W&B workspace that compares models by prompt, over the values that `tracking` logs."""

import wandb_workspaces.reports.v2 as panels
import wandb_workspaces.workspaces as workspaces


def build_workspace(entity: str, project: str) -> workspaces.Workspace:
    by_prompt_and_row = panels.Config("prompt_and_row")

    def bars(title: str, *metrics: str) -> panels.BarPlot:
        return panels.BarPlot(
            title=title,
            metrics=[panels.SummaryMetric(metric) for metric in metrics],
            groupby=by_prompt_and_row,
            groupby_aggfunc="mean",
            groupby_rangefunc="stddev",
            max_runs_to_show=1000,
            max_bars_to_show=100,
        )

    def curve(title: str, metric: str) -> panels.LinePlot:
        return panels.LinePlot(title=title, x="epoch", y=[metric], groupby=by_prompt_and_row)

    sections: dict[str, list] = {
        "Models by prompt": [
            bars("Dev QWK", "final/dev_qwk"),
            bars("Test QWK, beside the word count's", "final/test_qwk", "length/test_qwk"),
            bars("Test QWK before and after RL", "pretrained/test_qwk", "final/test_qwk"),
        ],
        "Training": [
            curve("Dev QWK", "dev/qwk"),
            curve("Training loss", "train/loss"),
            curve("Reward", "train/reward"),
            curve("In the RL phase", "rl_phase"),
        ],
    }
    return workspaces.Workspace(
        entity=entity,
        project=project,
        name="Essay scoring",
        sections=[
            workspaces.Section(name=n, panels=its, is_open=True) for n, its in sections.items()
        ],
        runset_settings=workspaces.RunsetSettings(
            groupby=[workspaces.Config("prompt"), workspaces.Config("row")]
        ),
    )
