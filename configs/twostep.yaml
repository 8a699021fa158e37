# Two-step clustering, from a YAML file. It takes the same keys.
TYPE: cluster
PatternFile: ../patterns/wine.csv
Method: twostep
ResultFile: ../reports/wine_clusters.csv
ReportFName: ../reports/twostep.txt
