members:
- run: table-hybrid-fold0-seed0-f425271a
  id: f425271abcad15fa
  weight:
    overall: 0.33787964258227765
    ideas: 0.36950808115393835
- run: table-ridge-fold0-seed0-fdb36d2f
  id: fdb36d2f63bf8b3d
  weight:
    overall: 0.40339931252666705
    ideas: 0.37634759815691704
- run: table-rl_dilated-fold0-seed0-ea93e1a6
  id: ea93e1a660c207ef
  weight:
    overall: 0.25872104489105535
    ideas: 0.2541443206891446
