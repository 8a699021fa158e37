#!/usr/bin/env bash
# One run for each table and seed, then a line of results for each. Stops at the first failure.
set -euo pipefail
cd "$(dirname "$0")/.."

for table in iris wine; do
  for seed in 0 1 2; do
    name=reports/batch/$table-$seed
    nvclass run configs/validate.inp --quiet --json "$name.json" \
      --set PatternFile="patterns/$table.csv" --set Seed="$seed" --set ReportFName="$name.txt"
    echo "$table, seed $seed: $(grep -m1 ' wrong' "$name.txt")"
  done
done
